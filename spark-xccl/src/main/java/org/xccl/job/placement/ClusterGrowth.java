package org.xccl.job.placement;

import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.spark.SparkContext;
import org.xccl.job.shim.Scheduler;

/** Under dynamic allocation: tells one gathering job whether more executors are worth a wait. */
public final class ClusterGrowth {
  /** The wait ends when no executor has arrived for this long. */
  private static final Duration QUIET_TIME = Duration.ofSeconds(15);

  /** How long a size at which the cluster stopped growing, or a decommissioning, is remembered. */
  private static final Duration MEMORY = Duration.ofMinutes(2);

  private record Standstill(int executors, long atMillis) {}

  private static final Map<SparkContext, Standstill> STANDSTILLS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final SparkContext context;
  private final int maxExecutors;
  private final Duration quietTime;
  private int largestSize;
  private long grewAt = System.nanoTime();

  public ClusterGrowth(SparkContext context, int maxExecutors, StartDeadline deadline) {
    this.context = context;
    this.maxExecutors = maxExecutors;
    quietTime = deadline.fit(QUIET_TIME, 4);
  }

  /** Whether a recent job found that the cluster grows no further than this. */
  public static boolean stoppedLately(SparkContext context, int executors) {
    Standstill last = STANDSTILLS.get(context);
    return last != null
        && last.executors == executors
        && System.currentTimeMillis() - last.atMillis < MEMORY.toMillis();
  }

  /** To be called often, with the number of executors. */
  public void observe(int executors) {
    if (executors > largestSize) {
      largestSize = executors;
      grewAt = System.nanoTime();
    }
  }

  /** Whether no executor has arrived for as long as a job waits for one. */
  public boolean isQuiet() {
    return System.nanoTime() - grewAt > quietTime.toNanos();
  }

  /** Whether a cluster of this size has stopped growing, now or for a recent job. */
  public boolean hasStopped(int executors) {
    long now = System.currentTimeMillis();
    if (isQuiet() || stoppedLately(context, executors)) {
      STANDSTILLS.put(context, new Standstill(executors, now));
      return true;
    }
    return executors >= maxExecutors
        || executors + Scheduler.decommissionedSince(context, now - MEMORY.toMillis())
            >= maxExecutors;
  }
}
