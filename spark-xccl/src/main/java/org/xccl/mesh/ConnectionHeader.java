package org.xccl.mesh;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** Who dials whom, and what the connection is for. */
record ConnectionHeader(Channel channel, int from, int to) {
  static final int BYTES = 3 * Integer.BYTES;

  /** The {@code to} of a connection to the hub. */
  static final int HUB = -1;

  /**
   * Ranks keep one connection for each use, so that the bytes of one never wait behind another's.
   */
  enum Channel {
    HUB,
    CALLS,
    DATA
  }

  static ConnectionHeader read(ByteBuffer from) throws ProtocolException {
    int channel = from.getInt();
    if (channel < 0 || channel >= Channel.values().length) {
      throw new ProtocolException("Unknown lane " + channel);
    }
    return new ConnectionHeader(Channel.values()[channel], from.getInt(), from.getInt());
  }

  @SuppressWarnings("EnumOrdinal") // both ends run the same protocol version
  void write(ByteBuffer into) {
    into.putInt(channel.ordinal()).putInt(from).putInt(to);
  }
}
