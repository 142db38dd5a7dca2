package org.xccl.mesh;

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
  private static final int MOST_CHARS = 8000;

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

  static Failure of(ControlMessage note) {
    return new Failure(Kind.valueOf(note.words().get(0)), note.rank(), note.words().get(1));
  }

  ControlMessage toNote() {
    return new ControlMessage(
        ControlMessage.Kind.FAIL,
        rank,
        kind.name(),
        message.substring(0, Math.min(message.length(), MOST_CHARS)));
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
