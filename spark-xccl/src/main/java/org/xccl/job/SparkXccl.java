package org.xccl.job;

import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.xccl.ReduceOp;
import org.xccl.common.Preconditions;
import org.xccl.job.config.JobConfig;
import org.xccl.job.launch.CommunicatorRelease;
import org.xccl.job.result.AllGatherJob;
import org.xccl.job.result.VectorAggregator;

/**
 * Collectives over Spark data. Each call runs one stage, whose tasks are the ranks of a
 * communicator. Any RDD or Dataset will do: its partitions are assigned to the ranks where they
 * lie.
 *
 * <p>A job that fails on the cluster throws {@link XcclJobException}, with the first cause.
 */
public final class SparkXccl {
  private SparkXccl() {}

  /**
   * Reduces all the vectors, element by element. They must have one length, and there must be one.
   */
  public static double[] allReduce(JavaRDD<double[]> vectors, ReduceOp op) {
    return over(vectors).allReduce(VectorAggregator.ofArrays(Preconditions.notNull(op, "op")));
  }

  /** The same for a column of ML vectors, {@code array<double>} or {@code array<float>}. */
  public static double[] allReduce(Dataset<?> frame, String column, ReduceOp op) {
    return DatasetJobs.allReduce(
        Preconditions.notNull(frame, "frame"),
        Preconditions.notNull(column, "column"),
        Preconditions.notNull(op, "op"));
  }

  /** Concatenates the vectors in the RDD's order. Their lengths may differ. */
  public static double[] allGather(JavaRDD<double[]> vectors) {
    return AllGatherJob.of(over(vectors).runner("allGather"));
  }

  /**
   * Closes the communicators that executors keep between jobs, which frees their device memory now
   * and not after {@code spark.xccl.keepAlive}. It runs a job in every free task slot, so a
   * communicator whose executors are all busy is kept.
   */
  public static void releaseCommunicators(SparkContext context) {
    CommunicatorRelease.everywhere(Preconditions.notNull(context, "context"));
  }

  /** Starts a job that runs your function on every rank. */
  public static <T> XcclJob<T> over(JavaRDD<T> data) {
    return new XcclJob<>(
        data, JobConfig.of(Preconditions.notNull(data, "data").context().getConf(), Map.of()));
  }

  /** Starts a job that runs your function on every rank. */
  public static <T> XcclJob<T> over(RDD<T> data) {
    return over(Preconditions.notNull(data, "data").toJavaRDD());
  }

  /** Starts a job over an RDD, to which the session's settings apply too. */
  public static <T> XcclJob<T> over(JavaRDD<T> data, SparkSession session) {
    return DatasetJobs.jobOver(
        Preconditions.notNull(data, "data"), Preconditions.notNull(session, "session"));
  }

  /** Starts a job that runs your function on every rank. The session's settings apply too. */
  public static <T> XcclJob<T> over(Dataset<T> data) {
    return DatasetJobs.jobOver(Preconditions.notNull(data, "data"));
  }
}
