package org.xccl.mesh;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** Who dials whom, and what the connection is for. */
record Hello(Lane lane, int from, int to) {
  static final int BYTES = 3 * Integer.BYTES;

  /** The {@code to} of a connection to the hub. */
  static final int HUB = -1;

  /**
   * Ranks keep one connection for each use, so that the bytes of one never wait behind another's.
   */
  enum Lane {
    HUB,
    CALLS,
    DATA
  }

  static Hello read(ByteBuffer from) throws ProtocolException {
    int lane = from.getInt();
    if (lane < 0 || lane >= Lane.values().length) {
      throw new ProtocolException("Unknown lane " + lane);
    }
    return new Hello(Lane.values()[lane], from.getInt(), from.getInt());
  }

  @SuppressWarnings("EnumOrdinal") // both ends run the same protocol version
  void write(ByteBuffer into) {
    into.putInt(lane.ordinal()).putInt(from).putInt(to);
  }
}
