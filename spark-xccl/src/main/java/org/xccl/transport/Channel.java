package org.xccl.transport;

/**
 * What a connection is for. Each use has its own, so that its bytes never wait behind another's.
 */
public enum Channel {
  /** Control messages between a rank and the bootstrap server. */
  BOOTSTRAP,
  /** The signatures by which ranks compare their calls. */
  CALLS,
  /** The user's data. */
  DATA
}
