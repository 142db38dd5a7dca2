package org.xccl.job;

import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;

/** A job failed. The message names the rank and the first cause, which is also the cause here. */
public final class XcclJobException extends XcclException {
  private static final long serialVersionUID = 1;

  public XcclJobException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
