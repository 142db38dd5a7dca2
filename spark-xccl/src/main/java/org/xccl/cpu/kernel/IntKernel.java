package org.xccl.cpu.kernel;

/**
 * {@code BOOL} and the integers of up to 32 bits. Narrow ones are lanes of an {@code int}, since
 * Java 17 cannot vectorise their comparison. An op takes one pass for each lane.
 */
final class IntKernel extends Kernel {
  private final int[] a;
  private final int[] b;
  private final int[] interim = new int[TILE_BYTES / Integer.BYTES];
  private final int bits;

  /** Flipping the top bit makes the signed order the unsigned one. */
  private final int flip;

  IntKernel(int unit, boolean signed) {
    this(new int[TILE_BYTES / Integer.BYTES], new int[TILE_BYTES / Integer.BYTES], unit, signed);
  }

  private IntKernel(int[] a, int[] b, int unit, boolean signed) {
    super(a, b, Integer.BYTES, unit);
    this.a = a;
    this.b = b;
    this.bits = unit * Byte.SIZE;
    this.flip = signed ? 0 : Integer.MIN_VALUE;
  }

  /** Adding without the top bits keeps a carry from reaching the next lane. */
  @Override
  void sum(int count) {
    if (bits == Integer.SIZE) {
      for (int i = 0; i < count; i++) {
        a[i] += b[i];
      }
      return;
    }
    int rest = bits == Byte.SIZE ? 0x7f7f7f7f : 0x7fff7fff;
    for (int i = 0; i < count; i++) {
      interim[i] = (a[i] & rest) + (b[i] & rest);
    }
    for (int i = 0; i < count; i++) {
      a[i] = interim[i] ^ ((a[i] ^ b[i]) & ~rest);
    }
  }

  @Override
  void product(int count) {
    for (int low = 0; low < Integer.SIZE; low += bits) {
      product(count, low, laneAt(Integer.SIZE - bits - low));
    }
  }

  private void product(int count, int low, int mask) {
    for (int i = 0; i < count; i++) {
      a[i] ^= (a[i] ^ ((a[i] & mask) * (b[i] >>> low))) & mask;
    }
  }

  @Override
  void max(int count) {
    greatest(count, flip);
  }

  /** Inverting every bit reverses the order. */
  @Override
  void min(int count) {
    greatest(count, ~flip);
  }

  private void greatest(int count, int key) {
    for (int up = 0; up < Integer.SIZE; up += bits) {
      greatest(count, key, up, laneAt(up));
    }
  }

  /** Compares one lane at the top of the word, where the bits below it only break ties. */
  private void greatest(int count, int key, int up, int mask) {
    for (int i = 0; i < count; i++) {
      interim[i] = Math.max((a[i] << up) ^ key, (b[i] << up) ^ key);
    }
    for (int i = 0; i < count; i++) {
      a[i] ^= (a[i] ^ ((interim[i] ^ key) >>> up)) & mask;
    }
  }

  private int laneAt(int bitsAbove) {
    return (-1 << (Integer.SIZE - bits)) >>> bitsAbove;
  }
}
