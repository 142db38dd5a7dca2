package org.xccl.cpu;

/** {@code INT64} and {@code UINT64}. */
final class LongKernel extends Kernel {
  private final long[] a;
  private final long[] b;

  /** Flipping the top bit makes the signed order the unsigned one. */
  private final long flip;

  LongKernel(boolean signed) {
    this(new long[TILE_BYTES / Long.BYTES], new long[TILE_BYTES / Long.BYTES], signed);
  }

  private LongKernel(long[] a, long[] b, boolean signed) {
    super(a, b, Long.BYTES);
    this.a = a;
    this.b = b;
    this.flip = signed ? 0 : Long.MIN_VALUE;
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
