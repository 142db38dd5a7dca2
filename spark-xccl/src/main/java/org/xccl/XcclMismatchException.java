package org.xccl;

import org.jspecify.annotations.Nullable;

/** Ranks made calls that do not belong together. The message shows each side. */
public final class XcclMismatchException extends XcclException {
  private static final long serialVersionUID = 1;

  public XcclMismatchException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
