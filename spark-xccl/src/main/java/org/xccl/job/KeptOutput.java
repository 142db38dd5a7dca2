package org.xccl.job;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Iterator;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.job.internals.Blocks;
import org.xccl.job.internals.ScalaBridge;

/**
 * The result of {@link XcclJob#mapPartitions}. Each rank stores its rows as one cached partition of
 * an ordinary RDD, so later actions find them there and know nothing of the barrier stage.
 */
final class KeptOutput<R> {
  private final JavaSparkContext context;
  private @Nullable JavaRDD<R> holder;

  private KeptOutput(JavaSparkContext context) {
    this.context = context;
  }

  static <T, R> JavaRDD<R> of(
      JobRunner<T> runner, SparkContext context, RankFunction<T, Iterator<R>> function) {
    KeptOutput<R> output = new KeptOutput<>(JavaSparkContext.fromSparkContext(context));
    try {
      runner.runUsers(ranks -> store(output.renew(ranks), function));
    } catch (RuntimeException e) {
      output.discard();
      throw e;
    }
    // A child, so that the user may cache and unpersist it without touching the only copy.
    return requireNonNull(output.holder).map(row -> row);
  }

  private static <T, R> Rank.Body<T> store(int rdd, RankFunction<T, Iterator<R>> function) {
    return rank -> {
      Iterator<R> rows =
          Checks.notNull(
              function.call(rank.comm(), rank.rows()), "The iterator that the function returned");
      Blocks.write(rdd, rank.comm().rank(), rows, ScalaBridge.anyTag(), true);
      return new byte[0];
    };
  }

  /** Each attempt gets its own RDD, so that nothing of a failed one is ever read. */
  private int renew(int ranks) {
    discard();
    holder =
        context
            .parallelize(Collections.nCopies(ranks, 0), ranks)
            .mapPartitionsWithIndex(KeptOutput::<R>lost, false)
            .setName("xccl output")
            .persist(StorageLevel.MEMORY_AND_DISK());
    return holder.id();
  }

  private void discard() {
    Blocks.unpersist(holder);
  }

  @SuppressWarnings("DoNotCallSuggester")
  private static <R> Iterator<R> lost(int rank, Iterator<Integer> unused) {
    throw new XcclException(
        "The output of rank "
            + rank
            + " is gone: its executor was lost, or it was unpersisted. It cannot be recomputed"
            + " without the other ranks, so run mapPartitions again.");
  }
}
