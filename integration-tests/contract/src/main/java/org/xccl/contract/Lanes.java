package org.xccl.contract;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.xccl.ElementType;

/** Sees bytes as lanes: the numbers that are reduced on their own, two in a complex element. */
final class Lanes {
  private Lanes() {}

  static int width(ElementType type) {
    FloatFormat format = FloatFormat.of(type);
    return format == null ? type.bytes() : format.bytes();
  }

  static ByteBuffer wrap(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }

  /** A lane's bits, with the sign extended. */
  static long get(ByteBuffer bytes, int width, int lane) {
    return switch (width) {
      case 1 -> bytes.get(lane);
      case 2 -> bytes.getShort(2 * lane);
      case 4 -> bytes.getInt(4 * lane);
      default -> bytes.getLong(8 * lane);
    };
  }

  static void put(ByteBuffer bytes, int width, long bits) {
    switch (width) {
      case 1 -> bytes.put((byte) bits);
      case 2 -> bytes.putShort((short) bits);
      case 4 -> bytes.putInt((int) bits);
      default -> bytes.putLong(bits);
    }
  }
}
