package org.xccl.job.placement;

import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.Scheduler;

/** Watches the executors that an application has, and knows how many it is going to get. */
final class ExecutorWatcher {
  /** How long the executor count must stand still to be taken as final, if more were asked for. */
  private static final Duration SETTLING_TIME = Duration.ofSeconds(30);

  /** The same, where the configuration does not say how many will come. */
  private static final Duration SETTLING_TIME_IF_UNKNOWN = Duration.ofSeconds(2);

  private static final Pattern LOCAL_CLUSTER =
      Pattern.compile("local-cluster\\[\\s*(\\d+)\\s*,\\s*(\\d+).*");

  private record ExecutorCount(int executors, long sinceMillis) {}

  private static final Map<SparkContext, ExecutorCount> LAST_COUNTS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final SparkContext context;
  private final OptionalInt expected;

  ExecutorWatcher(SparkContext context) {
    this.context = context;
    SparkConf conf = context.getConf();
    if (!context.isLocal() && conf.getBoolean("spark.dynamicAllocation.enabled", false)) {
      throw new AttemptFailedException(
          "Spark cannot run a barrier stage with dynamic allocation on. Set"
              + " spark.dynamicAllocation.enabled=false.");
    }
    expected = expectedExecutors(context.master(), conf);
  }

  private static OptionalInt expectedExecutors(String master, SparkConf conf) {
    int cores = conf.getInt("spark.executor.cores", 0);
    int mostCores = conf.getInt("spark.cores.max", 0);
    int capped = cores > 0 && mostCores > 0 ? mostCores / cores : Integer.MAX_VALUE;
    Matcher localCluster = LOCAL_CLUSTER.matcher(master);
    if (localCluster.matches()) {
      int perWorker = cores > 0 ? Integer.parseInt(localCluster.group(2)) / cores : 1;
      return OptionalInt.of(Math.min(capped, Integer.parseInt(localCluster.group(1)) * perWorker));
    } else if (master.startsWith("local")) {
      return OptionalInt.of(1);
    } else if (master.equals("yarn") || master.startsWith("k8s")) {
      return OptionalInt.of(conf.getInt("spark.executor.instances", 2));
    }
    return capped < Integer.MAX_VALUE ? OptionalInt.of(capped) : OptionalInt.empty();
  }

  int executors() {
    return Scheduler.executors(context).size();
  }

  /** Whether every executor that was asked for is there, so that waiting cannot help. */
  private boolean areAll(int executors) {
    return expected.isPresent() && executors >= expected.getAsInt();
  }

  /** Whether the executors that are there now are likely to be all. */
  boolean hasSettled() {
    int executors = executors();
    long now = System.currentTimeMillis();
    ExecutorCount lastCount =
        LAST_COUNTS.compute(
            context,
            (unused, last) -> {
              boolean oldApplication =
                  last == null && now - context.startTime() > 2 * SETTLING_TIME.toMillis();
              return last != null && last.executors == executors
                  ? last
                  : new ExecutorCount(executors, oldApplication ? 0 : now);
            });
    Duration settlingTime = expected.isPresent() ? SETTLING_TIME : SETTLING_TIME_IF_UNKNOWN;
    return areAll(executors)
        || (executors > 0 && now - lastCount.sinceMillis > settlingTime.toMillis());
  }

  /** How many ranks the executors held at one moment, and whether those were all that will come. */
  record Capacity(int executors, int ranks, boolean isFinal) {}

  /** Waits until there is room for so many ranks, or no more will come, or the time is up. */
  Capacity awaitCapacity(int ranks, IntSupplier capacity, Duration limit) {
    Capacity[] seen = new Capacity[1];
    await(
        () -> {
          Set<String> before = Set.copyOf(Scheduler.executors(context));
          int room = capacity.getAsInt();
          // An executor may come or go between two questions to Spark.
          boolean steady = before.equals(Set.copyOf(Scheduler.executors(context)));
          seen[0] = new Capacity(before.size(), room, steady && areAll(before.size()));
          return room >= ranks || seen[0].isFinal;
        },
        limit);
    return seen[0];
  }

  /** Polls until the condition holds, and returns false if it does not in time. */
  boolean await(BooleanSupplier condition, Duration limit) {
    if (condition.getAsBoolean()) {
      return true;
    }
    try (PlaceholderJob placeholder = new PlaceholderJob(context)) {
      for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
        if (context.isStopped()
            || Thread.currentThread().isInterrupted()
            || placeholder.wasCancelled()) {
          throw new AttemptFailedException("The job was cancelled while it waited for executors.");
        }
        if (System.nanoTime() - start > TimeUnit.NANOSECONDS.convert(limit)) {
          return false;
        }
        LockSupport.parkNanos(10_000_000);
      }
      placeholder.finish();
      return true;
    }
  }
}
