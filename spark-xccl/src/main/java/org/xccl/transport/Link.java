package org.xccl.transport;

import org.xccl.memory.Memory;

/**
 * An ordered stream of bytes to and from one peer. No method blocks: each moves what it can and
 * returns how many bytes that was. After a short send, the next send must offer the rest. A send
 * may count as done only once the peer has received it.
 */
public interface Link {
  /** A send of up to this many bytes is always copied, and so never waits for the peer to read. */
  int ALWAYS_COPIED_BYTES = 16 << 10;

  /** Reads received bytes where they already lie, to save a copy. */
  interface Sink {
    void accept(Memory arrived, long at, long bytes);
  }

  int peer();

  long send(Memory from, long at, long bytes);

  long receive(Memory into, long at, long bytes);

  /** Hands up to {@code bytes} to the sink, in whole elements of {@code unit} bytes. */
  long receive(Sink sink, long bytes, int unit);

  /** For a peer that has ended: whether this link may still deliver data or report its own end. */
  boolean mayProgress();

  /** Tells the peer that memory which it reads in place may change from now on. */
  default void revokeZeroCopy() {}

  /**
   * Throws if the peer has called {@link #revokeZeroCopy}, since what was read in place may then be
   * wrong.
   */
  default void checkNotRevoked() {}
}
