package org.xccl.bootstrap;

import org.jspecify.annotations.Nullable;
import org.xccl.XcclAbortedException;
import org.xccl.XcclException;
import org.xccl.XcclMismatchException;
import org.xccl.XcclPeerLostException;
import org.xccl.XcclTimeoutException;

/**
 * Why a communicator stopped working. Every rank ends with the first one.
 *
 * @param rank where it was noticed
 * @param cause what was thrown there; only that rank has it
 */
public record Failure(Kind kind, int rank, String message, @Nullable Throwable cause) {
  /** Which exception reports it. */
  public enum Kind {
    MISMATCH,
    TIMEOUT,
    PEER_LOST,
    ABORTED,
    BACKEND
  }

  public Failure(Kind kind, int rank, String message) {
    this(kind, rank, message, null);
  }

  /** A rank, or another process with this name, ended without leaving the communicator. */
  static Failure peerLost(int rank, String name) {
    return new Failure(
        Kind.PEER_LOST, rank, "Lost " + name + ": its process ended, or its connection broke.");
  }

  public XcclException toException() {
    return switch (kind) {
      case MISMATCH -> new XcclMismatchException(message, cause);
      case TIMEOUT -> new XcclTimeoutException(message, cause);
      case PEER_LOST -> new XcclPeerLostException(message, cause);
      case ABORTED -> new XcclAbortedException(message, cause);
      case BACKEND -> new XcclException(message, cause);
    };
  }
}
