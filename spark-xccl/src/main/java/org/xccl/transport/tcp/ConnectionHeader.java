package org.xccl.transport.tcp;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.xccl.transport.Channel;

/** Which rank connects to which, and what the connection is for. */
@SuppressWarnings("EnumOrdinal") // both ends run the same protocol version
public record ConnectionHeader(Channel channel, int from, int to) {
  static final int BYTES = 3 * Integer.BYTES;

  /** The {@code to} of a connection to the bootstrap server. */
  public static final int BOOTSTRAP_SERVER = -1;

  static ConnectionHeader read(ByteBuffer from) throws ProtocolException {
    int channel = from.getInt();
    if (channel < 0 || channel >= Channel.values().length) {
      throw new ProtocolException("Unknown channel " + channel);
    }
    return new ConnectionHeader(Channel.values()[channel], from.getInt(), from.getInt());
  }

  void write(ByteBuffer into) {
    into.putInt(channel.ordinal()).putInt(from).putInt(to);
  }
}
