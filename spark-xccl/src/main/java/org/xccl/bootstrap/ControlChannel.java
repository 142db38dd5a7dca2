package org.xccl.bootstrap;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.xccl.transport.tcp.Connection;
import org.xccl.transport.tcp.EventLoop;

/** Carries {@link ControlMessage}s over a connection. The loop reads; any thread may send. */
final class ControlChannel {
  private static final long SEND_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final Connection connection;
  private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);
  private @Nullable ByteBuffer body;

  ControlChannel(Connection connection) {
    this.connection = connection;
  }

  Connection connection() {
    return connection;
  }

  /** Passes on each note that arrives, and calls {@code ended} once when no more can. */
  void read(EventLoop loop, Consumer<ControlMessage> received, Runnable ended) {
    Runnable drain =
        () -> {
          try {
            for (ControlMessage message = poll(); message != null; message = poll()) {
              received.accept(message);
            }
          } catch (IOException e) {
            connection.close();
            ended.run();
          }
        };
    try {
      loop.register(connection.socket(), SelectionKey.OP_READ, drain);
    } catch (IOException e) {
      connection.close();
    }
    drain.run();
  }

  /**
   * A failed write is not reported here, since the reading side sees the connection end after the
   * messages that did arrive.
   */
  synchronized void send(ControlMessage message) {
    ByteBuffer frame = ControlMessageCodec.encode(message);
    long start = System.nanoTime();
    try {
      while (frame.hasRemaining()) {
        if (connection.channel().write(frame) == 0) {
          if (System.nanoTime() - start > SEND_TIMEOUT_NANOS) {
            connection.socket().shutdownInput().shutdownOutput();
          }
          LockSupport.parkNanos(100_000);
        }
      }
    } catch (IOException ignored) {
      // See above.
    }
  }

  /** The next message, or null if it has not all arrived. */
  @Nullable ControlMessage poll() throws IOException {
    if (body == null) {
      if (!fill(length)) {
        return null;
      }
      int bytes = length.getInt(0);
      if (bytes < 0 || bytes > ControlMessageCodec.MOST_BYTES) {
        throw new ProtocolException("A message of " + bytes + " bytes was announced");
      }
      body = ByteBuffer.allocate(bytes);
      length.clear();
    }
    if (!fill(body)) {
      return null;
    }
    ControlMessage message = ControlMessageCodec.decode(body.flip());
    body = null;
    return message;
  }

  private boolean fill(ByteBuffer buffer) throws IOException {
    if (connection.channel().read(buffer) < 0) {
      throw new EOFException();
    }
    return !buffer.hasRemaining();
  }
}
