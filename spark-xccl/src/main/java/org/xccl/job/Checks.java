package org.xccl.job;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Argument checks on the driver. */
final class Checks {
  private Checks() {}

  static <T> T notNull(@Nullable T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException(name + " is null.");
    }
    return value;
  }

  static int atLeast(int least, int value, String name) {
    if (value < least) {
      throw new IllegalArgumentException(
          name + " must be at least " + least + ", but is " + value + ".");
    }
    return value;
  }

  static Duration positive(Duration value, String name) {
    if (notNull(value, name).isNegative() || value.isZero()) {
      throw new IllegalArgumentException(name + " must be positive.");
    }
    return value;
  }
}
