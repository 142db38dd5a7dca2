package org.xccl.job.launch;

import java.util.Map;
import org.apache.spark.SparkContext;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.rank.CommunicatorCache;
import org.xccl.job.shim.Scheduler;

/** On the driver: closes the communicators that executors keep between jobs. */
public final class CommunicatorRelease {
  private CommunicatorRelease() {}

  /** A CPU job takes every free task slot. A communicator closes once any of its ranks has. */
  public static void everywhere(SparkContext context) {
    if (Scheduler.allocatesDynamically(context) && Scheduler.executors(context).isEmpty()) {
      return;
    }
    JobConfig config =
        JobConfig.of(
                context.getConf(),
                Map.of(ConfigEntry.BACKEND.key(), "cpu", ConfigEntry.KEEP_ALIVE.key(), "0"))
            .without(ConfigEntry.RANKS)
            .without(ConfigEntry.MIN_RANKS);
    JobRunner.withoutInput("release", context, config)
        .runOwn(rank -> {
          CommunicatorCache.release(key -> true);
          return new byte[0];
        });
  }
}
