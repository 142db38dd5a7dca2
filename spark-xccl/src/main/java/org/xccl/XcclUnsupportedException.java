package org.xccl;

import org.jspecify.annotations.Nullable;

/** The backend cannot do what was asked. Nothing was sent, and the communicator stays usable. */
public final class XcclUnsupportedException extends XcclException {
  private static final long serialVersionUID = 1;

  public XcclUnsupportedException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
