package org.xccl.job.launch;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.job.config.JobConfig;
import org.xccl.job.input.InputSource;
import org.xccl.job.rank.RankBody;

/**
 * On the driver: runs each kind of function over one input.
 *
 * @param name the job's, for the log and the Spark UI
 * @param source is asked for the input at each run
 */
public record JobRunner<T>(
    String name, SparkContext context, Supplier<InputSource<T>> source, JobConfig config) {
  /** For work that needs ranks but no rows. */
  public static JobRunner<Object> withoutInput(
      String name, SparkContext context, JobConfig config) {
    JavaRDD<Object> none = JavaSparkContext.fromSparkContext(context).emptyRDD();
    return new JobRunner<>(name, context, () -> InputSource.of(none, false), config);
  }

  /**
   * Runs a user's function, which may have side effects and may pass over its rows many times.
   *
   * @param body makes each attempt's body from the most ranks that it may have
   */
  public List<byte[]> runUsers(IntFunction<RankBody<T>> body) {
    return run(body, JobAttempts.Work.USERS, unused -> {});
  }

  /** Runs a function that is safe to repeat on any number of ranks. */
  public List<byte[]> runResumable(RankBody<T> body) {
    return run(ranks -> body, JobAttempts.Work.RESUMABLE, unused -> {});
  }

  /** Runs the library's own work, which is safe to repeat and reads each row once. */
  public List<byte[]> runOwn(RankBody<T> body) {
    return runOwn(body, unused -> {});
  }

  /** The same, for ranks that post part of their result before they end. */
  public List<byte[]> runOwn(RankBody<T> body, Consumer<byte[]> onPosted) {
    return run(ranks -> body, JobAttempts.Work.ONE_PASS, onPosted);
  }

  private List<byte[]> run(
      IntFunction<RankBody<T>> body, JobAttempts.Work work, Consumer<byte[]> onPosted) {
    return new JobAttempts<T>(name, context, config, work).run(source, body, onPosted);
  }
}
