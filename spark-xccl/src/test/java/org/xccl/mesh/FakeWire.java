package org.xccl.mesh;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.SplittableRandom;

/** A test double of a non-blocking socket, whose bytes arrive in pieces of random size. */
final class FakeWire implements ByteChannel {
  private final SplittableRandom random;
  private final Queue<Byte> incoming = new ArrayDeque<>();
  private final ByteArrayOutputStream outgoing = new ByteArrayOutputStream();
  private boolean ended;

  FakeWire(SplittableRandom random) {
    this.random = random;
  }

  void deliver(byte[] bytes) {
    for (byte each : bytes) {
      incoming.add(each);
    }
  }

  /** The other end hangs up, after what has been delivered. */
  void end() {
    ended = true;
  }

  boolean isDrained() {
    return incoming.isEmpty();
  }

  byte[] takeWritten() {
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
