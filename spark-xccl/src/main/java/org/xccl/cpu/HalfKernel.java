package org.xccl.cpu;

/** Both 16-bit floats: widened, reduced as {@code float}, and rounded back. */
final class HalfKernel extends Kernel {
  private static final int ELEMENTS = TILE_BYTES / Short.BYTES;

  private final short[] a;
  private final short[] b;
  private final boolean bfloat;
  private final float[] wideA = new float[ELEMENTS];
  private final float[] wideB = new float[ELEMENTS];
  private final FloatKernel floats = new FloatKernel(wideA, wideB);

  HalfKernel(boolean bfloat) {
    this(new short[ELEMENTS], new short[ELEMENTS], bfloat);
  }

  private HalfKernel(short[] a, short[] b, boolean bfloat) {
    super(a, b, Short.BYTES);
    this.a = a;
    this.b = b;
    this.bfloat = bfloat;
  }

  @Override
  void sum(int count) {
    widened(count).sum(count);
    narrow(count);
  }

  @Override
  void product(int count) {
    widened(count).product(count);
    narrow(count);
  }

  @Override
  void max(int count) {
    widened(count).max(count);
    narrow(count);
  }

  @Override
  void min(int count) {
    widened(count).min(count);
    narrow(count);
  }

  @Override
  void divide(int count, int divisor) {
    widen(a, wideA, count);
    floats.divide(count, divisor);
    narrow(count);
  }

  private FloatKernel widened(int count) {
    widen(a, wideA, count);
    widen(b, wideB, count);
    return floats;
  }

  private void widen(short[] halves, float[] wide, int count) {
    for (int i = 0; i < count; i++) {
      wide[i] = bfloat ? Halves.fromBfloat16(halves[i]) : Halves.fromFloat16(halves[i]);
    }
  }

  private void narrow(int count) {
    for (int i = 0; i < count; i++) {
      a[i] = bfloat ? Halves.toBfloat16(wideA[i]) : Halves.toFloat16(wideA[i]);
    }
  }
}
