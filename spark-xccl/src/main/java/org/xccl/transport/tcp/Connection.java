package org.xccl.transport.tcp;

import java.nio.channels.ByteChannel;
import java.nio.channels.SocketChannel;

/**
 * A non-blocking socket, and the channel through which its bytes pass.
 *
 * <p>After a write that took less than it was offered, the next write must offer the rest again.
 */
public record Connection(SocketChannel socket, ByteChannel channel) {
  public void close() {
    EventLoop.closeQuietly(socket);
  }
}
