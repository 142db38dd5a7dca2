package org.xccl.job.placement;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.xccl.common.Durations;
import org.xccl.job.config.ConfigEntry;

/** One attempt's time limit for getting executors and slots, on a clock that can be paused. */
public final class StartDeadline {
  private final Duration limit;
  private long countedNanos;
  private long lastReading = System.nanoTime();

  public StartDeadline(Duration limit) {
    this.limit = limit;
  }

  /** Counts the time since the last call, unless the clock was paused for it. */
  public void advance(boolean paused) {
    long now = System.nanoTime();
    countedNanos += paused ? 0 : now - lastReading;
    lastReading = now;
  }

  public boolean hasPassed() {
    return hasCounted(limit);
  }

  public boolean hasCounted(Duration time) {
    return Duration.ofNanos(countedNanos).compareTo(time) > 0;
  }

  /** Shortens a wait where the limit is short, so that the job can still start after it. */
  public Duration fit(Duration wait, int partsOfLimit) {
    return Collections.min(List.of(wait, limit.dividedBy(partsOfLimit)));
  }

  /** As error messages name it. */
  @Override
  public String toString() {
    return ConfigEntry.START_TIMEOUT.key() + " (" + Durations.spell(limit) + ")";
  }
}
