package org.xccl.gpu;

import java.time.Duration;

/** A moment by which something must be done, on the clock of {@link System#nanoTime}. */
record Deadline(long nanos) {
  static Deadline after(Duration time) {
    return new Deadline(System.nanoTime() + time.toNanos());
  }

  Duration left() {
    return Duration.ofNanos(nanos - System.nanoTime());
  }

  Deadline atMost(Duration time) {
    return left().compareTo(time) < 0 ? this : after(time);
  }

  boolean isWithin(Duration time) {
    return left().compareTo(time) < 0;
  }
}
