package org.xccl.cpu;

/** {@code INT32} and {@code UINT32}. */
final class IntKernel extends Kernel {
  private final int[] a;
  private final int[] b;

  /** Flipping the top bit makes the signed order the unsigned one. */
  private final int flip;

  IntKernel(boolean signed) {
    this(new int[TILE_BYTES / Integer.BYTES], new int[TILE_BYTES / Integer.BYTES], signed);
  }

  private IntKernel(int[] a, int[] b, boolean signed) {
    super(a, b, Integer.BYTES);
    this.a = a;
    this.b = b;
    this.flip = signed ? 0 : Integer.MIN_VALUE;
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
      a[i] = Math.max(a[i] ^ flip, b[i] ^ flip) ^ flip;
    }
  }

  @Override
  void min(int count) {
    for (int i = 0; i < count; i++) {
      a[i] = Math.min(a[i] ^ flip, b[i] ^ flip) ^ flip;
    }
  }
}
