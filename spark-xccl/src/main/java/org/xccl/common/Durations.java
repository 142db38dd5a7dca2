package org.xccl.common;

import java.time.Duration;

/** Writes durations for messages. */
public final class Durations {
  private Durations() {}

  public static String spell(Duration duration) {
    long millis = duration.toMillis();
    return millis % 1000 != 0
        ? millis + " ms"
        : millis % 60_000 != 0 ? millis / 1000 + " s" : millis / 60_000 + " min";
  }
}
