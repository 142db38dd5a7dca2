package org.xccl.cpu;

/** {@code INT16} and {@code UINT16}. */
final class ShortKernel extends Kernel {
  private final short[] a;
  private final short[] b;

  /** Flipping the top bit makes the signed order the unsigned one. */
  private final short flip;

  ShortKernel(boolean signed) {
    this(new short[TILE_BYTES / Short.BYTES], new short[TILE_BYTES / Short.BYTES], signed);
  }

  private ShortKernel(short[] a, short[] b, boolean signed) {
    super(a, b, Short.BYTES);
    this.a = a;
    this.b = b;
    this.flip = signed ? 0 : Short.MIN_VALUE;
  }

  @Override
  void sum(int count) {
    for (int i = 0; i < count; i++) {
      a[i] += b[i];
    }
  }

  @Override
  void product(int count) {
    for (int i = 0; i < count; i++) {
      a[i] *= b[i];
    }
  }

  @Override
  void max(int count) {
    for (int i = 0; i < count; i++) {
      a[i] = (short) (Math.max(a[i] ^ flip, b[i] ^ flip) ^ flip);
    }
  }

  @Override
  void min(int count) {
    for (int i = 0; i < count; i++) {
      a[i] = (short) (Math.min(a[i] ^ flip, b[i] ^ flip) ^ flip);
    }
  }
}
