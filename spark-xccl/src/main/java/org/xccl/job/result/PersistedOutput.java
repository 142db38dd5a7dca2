package org.xccl.job.result;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Collections;
import java.util.Iterator;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.common.Preconditions;
import org.xccl.job.config.JobConfig;
import org.xccl.job.input.RowCopier;
import org.xccl.job.launch.JobRunner;
import org.xccl.job.rank.RankBody;
import org.xccl.job.shim.Blocks;
import org.xccl.job.shim.OutputRdd;
import org.xccl.job.shim.ScalaBridge;

/**
 * The result of {@code XcclJob.mapPartitions}. Each rank stores its rows as one cached partition of
 * an ordinary RDD, so later actions find them there and know nothing of the barrier stage.
 */
public final class PersistedOutput {
  private final JavaSparkContext context;
  private @Nullable JavaRDD<?> owner;

  private PersistedOutput(JavaSparkContext context) {
    this.context = context;
  }

  /** Runs on one rank, and yields its rows of the output. */
  public interface Producer<T, R> extends Serializable {
    Iterator<R> call(Communicator comm, Iterable<T> rows) throws Exception;
  }

  public static <T, R> JavaRDD<R> of(JobRunner<T> runner, Producer<T, R> function) {
    PersistedOutput output =
        new PersistedOutput(JavaSparkContext.fromSparkContext(runner.context()));
    boolean copiesRows = !runner.config().has(JobConfig.Option.DISTINCT_ROWS);
    try {
      int ranks = runner.runUsers(most -> store(output.renew(most), function, copiesRows)).size();
      return new OutputRdd<R>(requireNonNull(output.owner).rdd(), ranks).toJavaRDD();
    } catch (RuntimeException e) {
      output.discard();
      throw e;
    }
  }

  private static <T, R> RankBody<T> store(int rdd, Producer<T, R> function, boolean copiesRows) {
    return rank -> {
      Iterator<R> rows =
          Preconditions.notNull(
              function.call(rank.comm(), rank.rows()), "The iterator that the function returned");
      Blocks.write(
          new Blocks.Id(rdd, rank.comm().rank()),
          copiesRows ? new RowCopier<>(rows) : rows,
          ScalaBridge.anyTag(),
          true);
      return new byte[0];
    };
  }

  /** Each attempt gets its own RDD, so that nothing of a failed one is ever read. */
  private int renew(int partitions) {
    discard();
    owner =
        context
            .parallelize(Collections.nCopies(partitions, 0), partitions)
            .setName("xccl output")
            .persist(StorageLevel.MEMORY_AND_DISK());
    return owner.id();
  }

  private void discard() {
    Blocks.unpersist(owner);
  }
}
