package org.xccl.cpu;

/** {@code FLOAT64}, and the parts of {@code COMPLEX128}. */
final class DoubleKernel extends Kernel {
  private final double[] a;
  private final double[] b;

  DoubleKernel() {
    this(new double[TILE_BYTES / Double.BYTES], new double[TILE_BYTES / Double.BYTES]);
  }

  private DoubleKernel(double[] a, double[] b) {
    super(a, b, Double.BYTES);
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
      a[i] = Double.isNaN(a[i]) ? b[i] : Double.isNaN(b[i]) ? a[i] : Math.max(a[i], b[i]);
    }
  }

  @Override
  void min(int count) {
    for (int i = 0; i < count; i++) {
      a[i] = Double.isNaN(a[i]) ? b[i] : Double.isNaN(b[i]) ? a[i] : Math.min(a[i], b[i]);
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
      if (Double.isNaN(a[i])) {
        a[i] = Double.NaN;
      }
    }
  }
}
