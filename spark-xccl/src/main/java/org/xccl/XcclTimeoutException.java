package org.xccl;

import org.jspecify.annotations.Nullable;

/** A deadline passed. The message says who was late. */
public final class XcclTimeoutException extends XcclException {
  private static final long serialVersionUID = 1;

  public XcclTimeoutException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
