package org.xccl.cpu;

/** {@code INT8}, {@code UINT8} and {@code BOOL}. */
final class ByteKernel extends Kernel {
  private final byte[] a;
  private final byte[] b;

  /** Flipping the top bit makes the signed order the unsigned one. */
  private final byte flip;

  ByteKernel(boolean signed) {
    this(new byte[TILE_BYTES / Byte.BYTES], new byte[TILE_BYTES / Byte.BYTES], signed);
  }

  private ByteKernel(byte[] a, byte[] b, boolean signed) {
    super(a, b, Byte.BYTES);
    this.a = a;
    this.b = b;
    this.flip = signed ? 0 : Byte.MIN_VALUE;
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
      a[i] = (byte) (Math.max(a[i] ^ flip, b[i] ^ flip) ^ flip);
    }
  }

  @Override
  void min(int count) {
    for (int i = 0; i < count; i++) {
      a[i] = (byte) (Math.min(a[i] ^ flip, b[i] ^ flip) ^ flip);
    }
  }
}
