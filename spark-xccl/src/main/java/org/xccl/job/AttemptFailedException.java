package org.xccl.job;

import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;

/** One attempt at a job failed. If there is no other, the user gets an {@code XcclJobException}. */
final class AttemptFailedException extends XcclException {
  private static final long serialVersionUID = 1;

  private final Retry retry;

  /** For a failure that another attempt would repeat. */
  AttemptFailedException(String message) {
    this(message, null, Retry.NEVER);
  }

  AttemptFailedException(String message, @Nullable Throwable cause, Retry retry) {
    super(message, cause);
    this.retry = retry;
  }

  Retry retry() {
    return retry;
  }
}
