package org.xccl.cpu.kernel;

/** {@code INT64} and {@code UINT64}. */
final class LongKernel extends Kernel {
  private final long[] a;
  private final long[] b;

  private final long[] borrows = new long[TILE_BYTES / Long.BYTES];

  /** Flipping the top bit makes the signed order the unsigned one. */
  private final long flip;

  LongKernel(boolean signed) {
    this(new long[TILE_BYTES / Long.BYTES], new long[TILE_BYTES / Long.BYTES], signed);
  }

  private LongKernel(long[] a, long[] b, boolean signed) {
    super(a, b, Long.BYTES, Long.BYTES);
    this.a = a;
    this.b = b;
    this.flip = signed ? Long.MIN_VALUE : 0;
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
    greatest(count, flip);
  }

  /** Inverting every bit reverses the order. */
  @Override
  void min(int count) {
    greatest(count, ~flip);
  }

  /**
   * Java 17 cannot vectorise Math.max on longs. The borrow out of a subtraction gives the unsigned
   * order, here of the elements with {@code key} flipped.
   */
  private void greatest(int count, long key) {
    for (int i = 0; i < count; i++) {
      borrows[i] = (a[i] ^ key) - (b[i] ^ key);
    }
    for (int i = 0; i < count; i++) {
      borrows[i] ^= (borrows[i] ^ b[i] ^ key) & (a[i] ^ b[i]);
    }
    for (int i = 0; i < count; i++) {
      a[i] ^= (a[i] ^ b[i]) & (borrows[i] >> 63);
    }
  }
}
