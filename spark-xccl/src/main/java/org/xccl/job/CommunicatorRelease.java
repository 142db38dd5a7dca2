package org.xccl.job;

import java.util.Map;
import org.apache.spark.SparkContext;

/** On the driver: closes the communicators that executors keep between jobs. */
final class CommunicatorRelease {
  private CommunicatorRelease() {}

  /** A CPU job takes every task slot, and so reaches every executor. */
  static void everywhere(SparkContext context) {
    Settings settings =
        Settings.of(
                context.getConf(),
                Map.of(Setting.BACKEND.key(), "cpu", Setting.KEEP_ALIVE.key(), "0"))
            .without(Setting.RANKS);
    JobRunner.withoutInput("release", context, settings)
        .runOwn(
            rank -> {
              Shelf.release(key -> true);
              return new byte[0];
            });
  }
}
