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
  private final Settings settings;

  XcclJob(JavaRDD<T> data, Settings settings) {
    this(data.context(), () -> data, () -> InputSource.of(data, true), settings);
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
      Settings settings) {
    this.context = context;
    this.stream = stream;
    this.source = source;
    this.settings = settings;
  }

  /**
   * The number of ranks. The default is one for each GPU on a device, or each task slot on the CPU.
   */
  public XcclJob<T> ranks(int count) {
    return with(Setting.RANKS, Checks.atLeast(1, count, "ranks"));
  }

  /** {@code "auto"}, {@code "cpu"}, {@code "nccl"}, or a plugin's path on the executors. */
  public XcclJob<T> backend(String name) {
    return with(Setting.BACKEND, Setting.BACKEND.parse(Checks.notNull(name, "backend")));
  }

  /** The longest that one collective may take, waiting for slower ranks included. */
  public XcclJob<T> timeout(Duration limit) {
    return with(Setting.TIMEOUT, Checks.positive(limit, "timeout"));
  }

  /** The longest that getting slots and meeting may take. */
  public XcclJob<T> startTimeout(Duration limit) {
    return with(Setting.START_TIMEOUT, Checks.positive(limit, "startTimeout"));
  }

  /** How often the job may run in all when executors or links are lost. Your own errors end it. */
  public XcclJob<T> maxAttempts(int count) {
    return with(Setting.MAX_ATTEMPTS, Checks.atLeast(1, count, "maxAttempts"));
  }

  /** Puts at most this many ranks in an executor, and by default this many in each. */
  public XcclJob<T> ranksPerExecutor(int count) {
    return with(Setting.RANKS_PER_EXECUTOR, Checks.atLeast(1, count, "ranksPerExecutor"));
  }

  /** The folder, on any Hadoop file system, for {@link XcclContext#checkpoint}. */
  public XcclJob<T> checkpointDir(String path) {
    return with(settings.withCheckpointDir(Checks.notNull(path, "checkpointDir")));
  }

  /** Lets the job restore a checkpoint that was saved from other rows. That checkpoint is kept. */
  public XcclJob<T> warmStart() {
    return with(settings.with(Settings.Option.WARM_START, true));
  }

  /**
   * Lets partitions be cut, so that each rank gets about as many rows. Without it a rank gets whole
   * partitions, and rows that Spark has put together stay together.
   */
  public XcclJob<T> evenShares() {
    return with(settings.with(Settings.Option.EVEN_SHARES, true));
  }

  /**
   * Whether to copy each row as it is stored: those of an uncached RDD, and those that {@link
   * #mapPartitions} yields. The default is true, since a source may refill one object for every
   * row. Pass false only if no row shares a changing object with another.
   */
  public XcclJob<T> copyRows(boolean copies) {
    return with(settings.with(Settings.Option.DISTINCT_ROWS, !copies));
  }

  /** A folder, on any Hadoop file system, in which to write a trace of each rank's collectives. */
  public XcclJob<T> timeline(String folder) {
    return with(Setting.TIMELINE, Checks.notNull(folder, "timeline"));
  }

  /** The resources of each rank's task, in place of those that the library would ask for. */
  public XcclJob<T> resources(ResourceProfile profile) {
    return with(settings.withProfile(Checks.notNull(profile, "profile")));
  }

  /** Gets each {@link XcclContext#report} while the job runs, on the thread that started it. */
  public XcclJob<T> onProgress(Consumer<Progress> listener) {
    return with(settings.withListener(Checks.notNull(listener, "listener")));
  }

  /** Runs the function on every rank, and returns the results in rank order. */
  public <R extends @Nullable Object> List<R> run(RankFunction<T, R> function) {
    Checks.notNull(function, "function");
    List<R> results = new ArrayList<>();
    for (byte[] bytes :
        runner("run")
            .runUsers(
                ranks -> rank -> Results.encode(function.call(rank.comm(), rank.rows()), rank))) {
      results.add(SparkSerialization.read(bytes));
    }
    return results;
  }

  /** Runs the function on every rank, and returns rank 0's result. The others are not sent. */
  public <R extends @Nullable Object> R runForRoot(RankFunction<T, R> function) {
    Checks.notNull(function, "function");
    return SparkSerialization.read(
        runner("runForRoot")
            .runUsers(
                ranks ->
                    rank -> Results.encodeOnRoot(function.call(rank.comm(), rank.rows()), rank))
            .get(0));
  }

  /**
   * Like {@link #runForRoot}, for a function that is safe to repeat on any number of ranks. It has
   * three attempts by default, a later one makes do with the slots that are left unless {@link
   * #ranks} is set, and the driver keeps what it saves for the next one.
   */
  public <R extends @Nullable Object> R runResumable(ResumableFunction<T, R> function) {
    Checks.notNull(function, "function");
    return SparkSerialization.read(
        runner("runResumable")
            .runResumable(
                rank ->
                    Results.encodeOnRoot(
                        function.call(rank.comm(), rank.rows(), new Savepoint(rank.savepoint())),
                        rank))
            .get(0));
  }

  /**
   * Runs the function on every rank, once and now, and keeps what it yields in the executors. The
   * result is an ordinary RDD with one partition for each rank. It cannot be recomputed, so an
   * action on it fails once one of those executors is lost. Its {@code unpersist} frees the rows,
   * unless it only undoes a {@code persist} of yours.
   */
  public <R> JavaRDD<R> mapPartitions(RankFunction<T, Iterator<R>> function) {
    return KeptOutput.of(runner("mapPartitions"), Checks.notNull(function, "function")::call);
  }

  /** Adds every row into {@code length} sums. Lost work is run again, as Spark's own would be. */
  public double[] aggregate(int length, RowAdder<T> adder) {
    return reduce(
        "aggregate",
        new SumFold<>(Checks.atLeast(0, length, "length"), Checks.notNull(adder, "adder")::add));
  }

  double[] allReduce(Fold<T> fold) {
    return reduce("allReduce", fold);
  }

  private double[] reduce(String name, Fold<T> fold) {
    return settings.has(Settings.Option.EVEN_SHARES)
        ? Reduction.inRanks(runner(name), fold)
        : Reduction.of(name, stream.get(), settings, fold);
  }

  JobRunner<T> runner(String name) {
    return new JobRunner<>(name, context, source, settings);
  }

  private <V> XcclJob<T> with(Setting<V> setting, V value) {
    return with(settings.with(setting, value));
  }

  private XcclJob<T> with(Settings changed) {
    return new XcclJob<>(context, stream, source, changed);
  }
}
