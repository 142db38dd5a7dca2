package org.xccl.job;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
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
  private final JavaRDD<T> data;
  private final Settings settings;

  XcclJob(JavaRDD<T> data, Settings settings) {
    this.data = data;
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
    return new XcclJob<>(data, settings.withCheckpointDir(Checks.notNull(path, "checkpointDir")));
  }

  /** A folder, on any Hadoop file system, in which to write a trace of each rank's collectives. */
  public XcclJob<T> timeline(String folder) {
    return with(Setting.TIMELINE, Checks.notNull(folder, "timeline"));
  }

  /** The resources of each rank's task, in place of those that the library would ask for. */
  public XcclJob<T> resources(ResourceProfile profile) {
    return new XcclJob<>(data, settings.withProfile(Checks.notNull(profile, "profile")));
  }

  /** Gets each {@link XcclContext#report} while the job runs, on the thread that started it. */
  public XcclJob<T> onProgress(Consumer<Progress> listener) {
    return new XcclJob<>(data, settings.withListener(Checks.notNull(listener, "listener")));
  }

  /** Runs the function on every rank, and returns the results in rank order. */
  public <R extends @Nullable Object> List<R> run(RankFunction<T, R> function) {
    Checks.notNull(function, "function");
    List<R> results = new ArrayList<>();
    for (byte[] bytes :
        runner("run")
            .runUsers(
                ranks -> rank -> Results.encode(function.call(rank.comm(), rank.rows()), rank))) {
      results.add(Results.decode(bytes));
    }
    return results;
  }

  /** Runs the function on every rank, and returns rank 0's result. The others are not sent. */
  public <R extends @Nullable Object> R runForRoot(RankFunction<T, R> function) {
    Checks.notNull(function, "function");
    return Results.decode(
        runner("runForRoot")
            .runUsers(
                ranks ->
                    rank -> {
                      R result = function.call(rank.comm(), rank.rows());
                      return rank.comm().rank() == 0 ? Results.encode(result, rank) : new byte[0];
                    })
            .get(0));
  }

  /**
   * Like {@link #runForRoot}, for a function that is safe to repeat on any number of ranks. It has
   * three attempts by default, a later one makes do with the slots that are left unless {@link
   * #ranks} is set, and the driver keeps what it saves for the next one.
   */
  public <R extends @Nullable Object> R runResumable(ResumableFunction<T, R> function) {
    return Results.decode(
        runner("runResumable").runResumable(Checks.notNull(function, "function")));
  }

  /**
   * Runs the function on every rank, once and now, and keeps what it yields in the executors. The
   * result is an ordinary RDD with one partition for each rank. It cannot be recomputed, so an
   * action on it fails once one of those executors is lost.
   */
  public <R> JavaRDD<R> mapPartitions(RankFunction<T, Iterator<R>> function) {
    return KeptOutput.of(
        runner("mapPartitions"), data.context(), Checks.notNull(function, "function"));
  }

  /** Adds every row into {@code length} sums. Lost work is run again, as Spark's own would be. */
  public double[] aggregate(int length, RowAdder<T> adder) {
    return Reduction.of(
        "aggregate",
        data,
        settings,
        new SumFold<>(Checks.atLeast(0, length, "length"), Checks.notNull(adder, "adder")));
  }

  double[] allReduce(Fold<T> fold) {
    return Reduction.of("allReduce", data, settings, fold);
  }

  JobRunner<T> runner(String name) {
    return new JobRunner<>(name, data, settings);
  }

  private <V> XcclJob<T> with(Setting<V> setting, V value) {
    return new XcclJob<>(data, settings.with(setting, value));
  }
}
