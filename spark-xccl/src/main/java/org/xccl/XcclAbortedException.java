package org.xccl;

import org.jspecify.annotations.Nullable;

/** A rank aborted the communicator, or its task was killed. */
public final class XcclAbortedException extends XcclException {
  private static final long serialVersionUID = 1;

  public XcclAbortedException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
