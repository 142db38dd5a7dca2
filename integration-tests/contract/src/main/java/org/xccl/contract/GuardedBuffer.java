package org.xccl.contract;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.XcclBuffer;

/**
 * A buffer of a trial, usually a slice between guard elements. It is touched only through {@code
 * copyFrom}, so it may lie on a device.
 */
final class GuardedBuffer {
  private static final byte GUARD = 0x5a;

  private final XcclBuffer whole;
  private final XcclBuffer buffer;
  private final int guards;
  private final byte @Nullable [] constant;
  private final String description;

  /** Unless it is {@code written}, it must keep {@code contents}. */
  GuardedBuffer(
      Communicator comm,
      ElementType type,
      BufferKind kind,
      SplittableRandom random,
      byte[] contents,
      boolean written) {
    int count = contents.length / type.bytes();
    guards = random.nextInt(4);
    BufferKind.Views views =
        kind.create(comm, type, count + 2 * guards, random.nextInt(2) * random.nextInt(16));
    whole = views.writable();
    XcclBuffer view = written || random.nextBoolean() ? whole : views.readOnly();
    buffer = guards == 0 ? view : view.slice(guards, count);
    constant = written ? null : contents;
    description = (written ? "writes " : "reads ") + kind + (guards == 0 ? "" : " slice");
    write(whole.slice(guards, count), contents);
    guardSlices().forEach(slice -> write(slice, guardBytes()));
  }

  XcclBuffer buffer() {
    return buffer;
  }

  /** Checks all that the call had no right to change. */
  void verifyUntouched() {
    guardSlices()
        .forEach(slice -> Expect.sameBytes(read(slice), guardBytes(), "a guard beside the buffer"));
    if (constant != null) {
      Expect.sameBytes(read(buffer), constant, "a buffer that the call should only read");
    }
  }

  void close() {
    whole.close();
  }

  static void write(XcclBuffer target, byte[] bytes) {
    target.copyFrom(XcclBuffer.of(bytes).as(target.type()));
  }

  static byte[] read(XcclBuffer source) {
    byte[] bytes = new byte[Math.toIntExact(source.count() * source.type().bytes())];
    XcclBuffer.of(bytes).as(source.type()).copyFrom(source);
    return bytes;
  }

  private List<XcclBuffer> guardSlices() {
    return List.of(whole.slice(0, guards), whole.slice(whole.count() - guards, guards));
  }

  private byte[] guardBytes() {
    byte[] bytes = new byte[guards * whole.type().bytes()];
    Arrays.fill(bytes, GUARD);
    return bytes;
  }

  @Override
  public String toString() {
    return description;
  }
}
