package org.xccl.job.input;

import org.jspecify.annotations.Nullable;

/** A row holds an object of which no true copy can be made. */
final class UncopyableRowException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  UncopyableRowException(Object value, String reason, @Nullable Throwable cause) {
    super(
        "The rows hold a "
            + value.getClass().getName()
            + ", which cannot be copied: "
            + reason
            + ". Rows are copied as they are stored, since their source may refill one object. Map"
            + " them to plain values, or call copyRows(false) if every row is an object of its"
            + " own.",
        cause);
  }
}
