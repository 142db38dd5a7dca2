package org.xccl.mesh;

import org.xccl.memory.Memory;

/**
 * An ordered stream of bytes to and from one peer. No method blocks: each moves what it can and
 * returns how many bytes that was. After a short send, the next send must offer the rest. A send
 * may count as done only once the peer has received it.
 */
public interface Link {
  /** A send of up to this many bytes is always copied, and so never waits for the peer to read. */
  int NEVER_LENT_BYTES = 16 << 10;

  /** Takes bytes where they arrive, to spare a copy. */
  interface Sink {
    void accept(Memory arrived, long at, long bytes);
  }

  int peer();

  long send(Memory from, long at, long bytes);

  long receive(Memory into, long at, long bytes);

  /** Hands up to {@code bytes} to the sink, in whole elements of {@code unit} bytes. */
  long receive(Sink sink, long bytes, int unit);

  /** Whether anything can still happen here, given that the peer has ended. */
  boolean mayProgress();

  /** Tells the peer that memory which it reads in place may change from now on. */
  default void revokeZeroCopy() {}

  /** Throws unless all that has been read in place so far was still as the peer lent it. */
  default void confirmLoans() {}
}
