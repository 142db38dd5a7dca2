package org.xccl.job.input;

import java.io.Serializable;
import java.util.Iterator;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.JavaSerializer;
import org.jspecify.annotations.Nullable;
import org.xccl.job.shim.Blocks;
import org.xccl.job.shim.ScalaBridge;
import scala.Tuple2;

/**
 * A task that stores its partition. Each attempt of the task writes a block of its own, and ranks
 * read only the one whose result Spark accepted. So retried and speculative tasks cannot mix.
 *
 * @param rdd the id under which the blocks are stored
 */
record PartitionWriter<T>(int rdd, boolean copiesRows) implements ScalaBridge.PartitionTask<T> {
  /** A task's result. It travels as an array, which Kryo takes without registration. */
  record Receipt(int index, long rows, int stageAttempt, boolean movable) {
    static Receipt of(long[] numbers) {
      return new Receipt((int) numbers[0], numbers[1], (int) numbers[2], numbers[3] != 0);
    }
  }

  @Override
  public long[] run(TaskContext task, Iterator<T> rows) {
    int index = Math.floorMod(task.taskAttemptId(), Integer.MAX_VALUE);
    Counted<T> counted = new Counted<>(copiesRows ? new RowCopier<>(rows) : rows);
    if (counted.hasNext()) {
      Blocks.write(new Blocks.Id(rdd, index), counted, ScalaBridge.anyTag(), true);
    }
    return new long[] {index, counted.rows, task.stageAttemptNumber(), counted.movable ? 1 : 0};
  }

  private static boolean maySerialize(@Nullable Object row) {
    return row instanceof Tuple2<?, ?> pair
        ? maySerialize(pair._1()) && maySerialize(pair._2())
        : row == null
            || row instanceof Serializable
            || !(SparkEnv.get().serializer() instanceof JavaSerializer);
  }

  private static final class Counted<T> implements Iterator<T> {
    private final Iterator<T> source;
    private long rows;
    private boolean movable = true;

    Counted(Iterator<T> source) {
      this.source = source;
    }

    @Override
    public boolean hasNext() {
      return source.hasNext();
    }

    @Override
    public T next() {
      T row = source.next();
      if (rows++ == 0) {
        movable = maySerialize(row);
      }
      return row;
    }
  }
}
