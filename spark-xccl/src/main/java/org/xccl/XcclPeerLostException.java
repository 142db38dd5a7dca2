package org.xccl;

import org.jspecify.annotations.Nullable;

/** Another rank's process ended, or the link to it broke. */
public final class XcclPeerLostException extends XcclException {
  private static final long serialVersionUID = 1;

  public XcclPeerLostException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
