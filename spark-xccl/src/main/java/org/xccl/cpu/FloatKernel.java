package org.xccl.cpu;

/** {@code FLOAT32}, and the parts of {@code COMPLEX64}. */
final class FloatKernel extends Kernel {
  private final float[] a;
  private final float[] b;

  FloatKernel() {
    this(new float[TILE_BYTES / Float.BYTES], new float[TILE_BYTES / Float.BYTES]);
  }

  FloatKernel(float[] a, float[] b) {
    super(a, b, Float.BYTES);
    this.a = a;
    this.b = b;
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
      a[i] = Float.isNaN(a[i]) ? b[i] : Float.isNaN(b[i]) ? a[i] : Math.max(a[i], b[i]);
    }
  }

  @Override
  void min(int count) {
    for (int i = 0; i < count; i++) {
      a[i] = Float.isNaN(a[i]) ? b[i] : Float.isNaN(b[i]) ? a[i] : Math.min(a[i], b[i]);
    }
  }

  @Override
  void divide(int count, int divisor) {
    for (int i = 0; i < count; i++) {
      a[i] /= divisor;
    }
  }

  @Override
  void unifyNaNs(int count) {
    for (int i = 0; i < count; i++) {
      if (Float.isNaN(a[i])) {
        a[i] = Float.NaN;
      }
    }
  }
}
