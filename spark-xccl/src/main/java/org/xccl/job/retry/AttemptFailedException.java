package org.xccl.job.retry;

import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;

/** One attempt at a job failed. If there is no other, the user gets an {@code XcclJobException}. */
public final class AttemptFailedException extends XcclException {
  private static final long serialVersionUID = 1;

  private final Retry retry;

  /** For a failure that another attempt would repeat. */
  public AttemptFailedException(String message) {
    this(message, null, Retry.NEVER);
  }

  public AttemptFailedException(String message, @Nullable Throwable cause, Retry retry) {
    super(message, cause);
    this.retry = retry;
  }

  public Retry retry() {
    return retry;
  }
}
