package org.xccl.transport;

import java.io.IOException;

/** A link has ended. That is a failure only to a caller that still needed it. */
public final class LinkClosedException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private final int peer;
  private final IOException reason;

  public LinkClosedException(int peer, IOException reason) {
    super(reason);
    this.peer = peer;
    this.reason = reason;
  }

  public int peer() {
    return peer;
  }

  public IOException reason() {
    return reason;
  }
}
