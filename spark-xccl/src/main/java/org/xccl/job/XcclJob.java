package org.xccl.job;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.resource.ResourceProfile;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.input.InputSource;
import org.xccl.job.launch.JobRunner;
import org.xccl.job.rank.RankResults;
import org.xccl.job.result.Aggregator;
import org.xccl.job.result.AllReduceJob;
import org.xccl.job.result.PersistedOutput;
import org.xccl.job.result.SumAggregator;
import org.xccl.job.shim.SparkSerialization;

/**
 * Data, and how to run ranks over it. Each setter returns a changed copy, and overrides the {@code
 * spark.xccl} setting of the same name. A job can be run many times, from many threads.
 *
 * @param <T> the type of a row
 */
public final class XcclJob<T> {
  private final SparkContext context;
  private final Supplier<JavaRDD<T>> stream;
  private final Supplier<InputSource<T>> source;
  private final JobConfig config;

  XcclJob(JavaRDD<T> data, JobConfig config) {
    this(data.context(), () -> data, () -> InputSource.of(data, true), config);
  }

  /**
   * Both suppliers give the same rows, and are asked at each run.
   *
   * @param stream for work that reads each row once, and keeps none
   */
  XcclJob(
      SparkContext context,
      Supplier<JavaRDD<T>> stream,
      Supplier<InputSource<T>> source,
      JobConfig config) {
    this.context = context;
    this.stream = stream;
    this.source = source;
    this.config = config;
  }

  /**
   * The number of ranks. By default a job takes the task slots or GPUs that are free, and under
   * dynamic allocation it aims for one rank for each partition.
   */
  public XcclJob<T> ranks(int count) {
    return with(ConfigEntry.RANKS, Preconditions.atLeast(1, count, "ranks"));
  }

  /** The fewest ranks to start with, unless {@link #ranks} is set. */
  public XcclJob<T> minRanks(int count) {
    return with(ConfigEntry.MIN_RANKS, Preconditions.atLeast(1, count, "minRanks"));
  }

  /** {@code "auto"}, {@code "cpu"}, {@code "nccl"}, or a plugin's path on the executors. */
  public XcclJob<T> backend(String name) {
    return with(
        ConfigEntry.BACKEND, ConfigEntry.BACKEND.parse(Preconditions.notNull(name, "backend")));
  }

  /** The longest that one collective may take, waiting for slower ranks included. */
  public XcclJob<T> timeout(Duration limit) {
    return with(ConfigEntry.TIMEOUT, Preconditions.positive(limit, "timeout"));
  }

  /** The longest that getting slots and meeting may take. */
  public XcclJob<T> startTimeout(Duration limit) {
    return with(ConfigEntry.START_TIMEOUT, Preconditions.positive(limit, "startTimeout"));
  }

  /** How often the job may run in all when executors or links are lost. Your own errors end it. */
  public XcclJob<T> maxAttempts(int count) {
    return with(ConfigEntry.MAX_ATTEMPTS, Preconditions.atLeast(1, count, "maxAttempts"));
  }

  /** Puts at most this many ranks in an executor, and by default this many in each. */
  public XcclJob<T> ranksPerExecutor(int count) {
    return with(
        ConfigEntry.RANKS_PER_EXECUTOR, Preconditions.atLeast(1, count, "ranksPerExecutor"));
  }

  /** The folder, on any Hadoop file system, for {@link XcclContext#checkpoint}. */
  public XcclJob<T> checkpointDir(String path) {
    return with(config.withCheckpointDir(Preconditions.notNull(path, "checkpointDir")));
  }

  /** Lets the job restore a checkpoint that was saved from other rows. That checkpoint is kept. */
  public XcclJob<T> warmStart() {
    return with(config.with(JobConfig.Option.WARM_START, true));
  }

  /**
   * Lets partitions be cut, so that each rank gets about as many rows. Without it a rank gets whole
   * partitions, and rows that Spark has put together stay together.
   */
  public XcclJob<T> evenShares() {
    return with(config.with(JobConfig.Option.EVEN_SHARES, true));
  }

  /**
   * Whether to copy each row as it is stored: those of an uncached RDD, and those that {@link
   * #mapPartitions} yields. The default is true, since a source may refill one object for every
   * row. Pass false only if no row shares a changing object with another.
   */
  public XcclJob<T> copyRows(boolean copies) {
    return with(config.with(JobConfig.Option.DISTINCT_ROWS, !copies));
  }

  /** A folder, on any Hadoop file system, in which to write a trace of each rank's collectives. */
  public XcclJob<T> timeline(String folder) {
    return with(ConfigEntry.TIMELINE, Preconditions.notNull(folder, "timeline"));
  }

  /** The resources of each rank's task, in place of those that the library would ask for. */
  public XcclJob<T> resources(ResourceProfile profile) {
    return with(config.withProfile(Preconditions.notNull(profile, "profile")));
  }

  /** Gets each {@link XcclContext#report} while the job runs, on the thread that started it. */
  public XcclJob<T> onProgress(Consumer<Progress> listener) {
    return with(config.withListener(Preconditions.notNull(listener, "listener")));
  }

  /** Runs the function on every rank, and returns the results in rank order. */
  public <R extends @Nullable Object> List<R> run(RankFunction<T, R> function) {
    Preconditions.notNull(function, "function");
    List<R> results = new ArrayList<>();
    for (byte[] bytes :
        runner("run")
            .runUsers(mostRanks ->
                rank -> RankResults.encode(function.call(rank.comm(), rank.rows()), rank))) {
      results.add(SparkSerialization.read(bytes));
    }
    return results;
  }

  /** Runs the function on every rank, and returns rank 0's result. The others are not sent. */
  public <R extends @Nullable Object> R runForRoot(RankFunction<T, R> function) {
    Preconditions.notNull(function, "function");
    return SparkSerialization.read(
        runner("runForRoot")
            .runUsers(mostRanks ->
                rank -> RankResults.encodeOnRoot(function.call(rank.comm(), rank.rows()), rank))
            .get(0));
  }

  /**
   * Like {@link #runForRoot}, for a function that is safe to repeat on any number of ranks. It has
   * three attempts by default, a later one makes do with the slots that are left unless {@link
   * #ranks} is set, and the driver keeps what it saves for the next one.
   */
  public <R extends @Nullable Object> R runResumable(ResumableFunction<T, R> function) {
    Preconditions.notNull(function, "function");
    return SparkSerialization.read(
        runner("runResumable")
            .runResumable(rank ->
                RankResults.encodeOnRoot(
                    function.call(rank.comm(), rank.rows(), new Savepoint(rank.savepoint())), rank))
            .get(0));
  }

  /**
   * Runs the function on every rank, once and now, and keeps what it yields in the executors. The
   * result is an ordinary RDD with one partition for each rank. It cannot be recomputed, so an
   * action on it fails once one of those executors is lost. Its {@code unpersist} frees the rows,
   * unless it only undoes a {@code persist} of yours.
   */
  public <R> JavaRDD<R> mapPartitions(RankFunction<T, Iterator<R>> function) {
    return PersistedOutput.of(
        runner("mapPartitions"), Preconditions.notNull(function, "function")::call);
  }

  /** Adds every row into {@code length} sums. Lost work is run again, as Spark's own would be. */
  public double[] aggregate(int length, RowAdder<T> adder) {
    return reduce(
        "aggregate",
        new SumAggregator<>(
            Preconditions.atLeast(0, length, "length"),
            Preconditions.notNull(adder, "adder")::add));
  }

  double[] allReduce(Aggregator<T> aggregator) {
    return reduce("allReduce", aggregator);
  }

  private double[] reduce(String name, Aggregator<T> aggregator) {
    return config.has(JobConfig.Option.EVEN_SHARES)
        ? AllReduceJob.inRanks(runner(name), aggregator)
        : AllReduceJob.of(name, stream.get(), config, aggregator);
  }

  JobRunner<T> runner(String name) {
    return new JobRunner<>(name, context, source, config);
  }

  private <V> XcclJob<T> with(ConfigEntry<V> entry, V value) {
    return with(config.with(entry, value));
  }

  private XcclJob<T> with(JobConfig changed) {
    return new XcclJob<>(context, stream, source, changed);
  }
}
