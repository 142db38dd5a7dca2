package org.xccl.job.input;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.Blocks;
import org.xccl.job.shim.Tasks;
import scala.reflect.ClassTag;

/** In a task: a rank's rows, which every epoch reads from blocks in its own executor. */
public final class RankInput<T> implements Iterable<T> {
  /** A local block, whether it has the form of the user's cache, and the tag that it has. */
  record Part(Blocks.Id block, boolean inCachedForm, ClassTag<?> tag) {
    /** Decommissioning moves a block to another executor while tasks still run in this one. */
    private Optional<Iterator<?>> read() {
      return Blocks.readLocal(block)
          .or(() -> Blocks.isDecommissioning() ? Blocks.readRemote(block, tag) : Optional.empty());
    }
  }

  private static final int ROWS_BETWEEN_KILL_CHECKS = 64;

  private final TaskContext task;
  private final Map<Integer, List<Part>> parts;
  private final InputSource.@Nullable Decoder<T> decoder;

  /** Takes each partition's parts, in the order in which they are to be read. */
  RankInput(
      TaskContext task, Map<Integer, List<Part>> parts, InputSource.@Nullable Decoder<T> decoder) {
    this.task = task;
    this.parts = parts;
    this.decoder = decoder;
  }

  public Set<Integer> partitions() {
    return parts.keySet();
  }

  public Iterator<T> rowsOf(int partition) {
    return new Rows(List.of(partition).iterator());
  }

  @Override
  public Iterator<T> iterator() {
    return new Rows(parts.keySet().iterator());
  }

  @SuppressWarnings("unchecked")
  static <T> Iterator<T> rowsIn(Iterator<?> block, InputSource.@Nullable Decoder<T> decoder) {
    return decoder == null ? (Iterator<T>) block : decoder.decode(block);
  }

  static AttemptFailedException gone(int partition, Retry retry) {
    return new AttemptFailedException(
        "Partition "
            + partition
            + " of the input is no longer stored: it was evicted or unpersisted, or its executor"
            + " was lost.",
        null,
        retry);
  }

  /** On any thread the block's lock goes to the task, so that Spark releases it at the end. */
  private Iterator<T> open(int partition, Part part) {
    if (task.isCompleted()) {
      throw new XcclException("A rank's rows cannot be read after its function has returned.");
    }
    return Tasks.callIn(
        task,
        () ->
            rowsIn(
                part.read().orElseThrow(() -> gone(partition, Retry.COUNTED)),
                part.inCachedForm ? decoder : null));
  }

  private final class Rows implements Iterator<T> {
    private final Iterator<Integer> partitions;
    private int partition;
    private Iterator<Part> partsLeft = Collections.emptyIterator();
    private Iterator<T> rows = Collections.emptyIterator();
    private int read;

    Rows(Iterator<Integer> partitions) {
      this.partitions = partitions;
    }

    @Override
    public boolean hasNext() {
      while (!rows.hasNext()) {
        if (partsLeft.hasNext()) {
          rows = open(partition, partsLeft.next());
        } else if (partitions.hasNext()) {
          partition = partitions.next();
          partsLeft = requireNonNull(parts.get(partition)).iterator();
        } else {
          return false;
        }
      }
      return true;
    }

    @Override
    public T next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      if (read++ % ROWS_BETWEEN_KILL_CHECKS == 0) {
        task.killTaskIfInterrupted();
      }
      return rows.next();
    }
  }
}
