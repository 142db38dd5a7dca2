package org.xccl.job.placement;

import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.OptionalInt;
import java.util.WeakHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.xccl.job.shim.Scheduler;

/** Watches the executors that an application has, and knows how many one of fixed size will get. */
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
    expected = expectedExecutors(context.master(), context.conf());
  }

  /** The most that the cluster manager's settings allow, with or without dynamic allocation. */
  static int executorLimit(String master, SparkConf conf) {
    int cores = conf.getInt("spark.executor.cores", 0);
    int mostCores = conf.getInt("spark.cores.max", 0);
    int capped = cores > 0 && mostCores > 0 ? mostCores / cores : Integer.MAX_VALUE;
    Matcher localCluster = LOCAL_CLUSTER.matcher(master);
    if (localCluster.matches()) {
      int perWorker = cores > 0 ? Integer.parseInt(localCluster.group(2)) / cores : 1;
      return Math.min(capped, Integer.parseInt(localCluster.group(1)) * perWorker);
    } else if (master.startsWith("local")) {
      return 1;
    }
    return takesInstances(master) ? Integer.MAX_VALUE : capped;
  }

  private static boolean takesInstances(String master) {
    return master.equals("yarn") || master.startsWith("k8s");
  }

  private static OptionalInt expectedExecutors(String master, SparkConf conf) {
    int count =
        takesInstances(master)
            ? conf.getInt("spark.executor.instances", 2)
            : executorLimit(master, conf);
    return count < Integer.MAX_VALUE ? OptionalInt.of(count) : OptionalInt.empty();
  }

  /**
   * Without a setting, a standalone executor takes all its worker's cores, and any other has one.
   */
  boolean knowsExecutorSize() {
    return context.conf().contains("spark.executor.cores") || takesInstances(context.master());
  }

  int executors() {
    return Scheduler.executors(context).size();
  }

  /** Whether every executor that was asked for is there, so that waiting cannot help. */
  boolean areAll(int executors) {
    return expected.isPresent() && executors >= expected.getAsInt();
  }

  /** Whether those that are there now are likely to be all. A decommissioned one is not missed. */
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
        || (executors > 0 && now - lastCount.sinceMillis > settlingTime.toMillis())
        || (executors > 0 && areAll(executors + Scheduler.decommissionedSince(context, 0)));
  }
}
