package org.xccl.mesh;

import java.io.IOException;
import org.xccl.XcclException;

/** A link has ended. That is a failure only to a caller that still needed it. */
public final class LinkClosedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient Lifeline lifeline;
  private final int peer;
  private final IOException reason;

  LinkClosedException(Lifeline lifeline, int peer, IOException reason) {
    super(reason);
    this.lifeline = lifeline;
    this.peer = peer;
    this.reason = reason;
  }

  /** Fails the communicator, with the first cause if another rank knows it. */
  public XcclException escalate() {
    return lifeline.lose(peer, reason);
  }
}
