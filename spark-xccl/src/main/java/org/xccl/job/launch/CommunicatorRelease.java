package org.xccl.job.launch;

import java.util.Map;
import org.apache.spark.SparkContext;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.rank.CommunicatorCache;

/** On the driver: closes the communicators that executors keep between jobs. */
public final class CommunicatorRelease {
  private CommunicatorRelease() {}

  /** A CPU job takes every task slot, and so reaches every executor. */
  public static void everywhere(SparkContext context) {
    JobConfig config =
        JobConfig.of(
                context.getConf(),
                Map.of(ConfigEntry.BACKEND.key(), "cpu", ConfigEntry.KEEP_ALIVE.key(), "0"))
            .without(ConfigEntry.RANKS);
    JobRunner.withoutInput("release", context, config)
        .runOwn(rank -> {
          CommunicatorCache.release(key -> true);
          return new byte[0];
        });
  }
}
