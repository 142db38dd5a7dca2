package org.xccl.transport;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.SplittableRandom;

/** A test double of a non-blocking socket, whose bytes arrive in pieces of random size. */
public final class FakeSocket implements ByteChannel {
  private final SplittableRandom random;
  private final Queue<Byte> incoming = new ArrayDeque<>();
  private final ByteArrayOutputStream outgoing = new ByteArrayOutputStream();
  private boolean ended;

  public FakeSocket(SplittableRandom random) {
    this.random = random;
  }

  public void deliver(byte[] bytes) {
    for (byte each : bytes) {
      incoming.add(each);
    }
  }

  /** The other end hangs up, after what has been delivered. */
  public void end() {
    ended = true;
  }

  public boolean isDrained() {
    return incoming.isEmpty();
  }

  public byte[] takeWritten() {
    byte[] bytes = outgoing.toByteArray();
    outgoing.reset();
    return bytes;
  }

  @Override
  public int read(ByteBuffer into) {
    if (ended && isDrained()) {
      return -1;
    }
    int count = Math.min(random.nextInt(20), Math.min(into.remaining(), incoming.size()));
    for (int i = 0; i < count; i++) {
      into.put(incoming.remove());
    }
    return count;
  }

  @Override
  public int write(ByteBuffer from) {
    byte[] bytes = new byte[from.remaining()];
    from.get(bytes);
    outgoing.writeBytes(bytes);
    return bytes.length;
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public void close() {}
}
