package org.xccl.common;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Checks on arguments. Each throws an {@link IllegalArgumentException} that names the argument. */
public final class Preconditions {
  private Preconditions() {}

  /** For calls that are not on a hot path, since it boxes its values. */
  @SuppressWarnings("AnnotateFormatMethod")
  public static void check(boolean holds, String format, Object... values) {
    if (!holds) {
      throw new IllegalArgumentException(String.format(format, values));
    }
  }

  public static <T> T notNull(@Nullable T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException(name + " is null.");
    }
    return value;
  }

  public static int atLeast(int least, int value, String name) {
    check(value >= least, "%s must be at least %s, but is %s.", name, least, value);
    return value;
  }

  public static Duration positive(Duration value, String name) {
    check(
        notNull(value, name).compareTo(Duration.ZERO) > 0,
        "%s must be positive, but is %s.",
        name,
        value);
    return value;
  }
}
