package org.xccl.cpu.kernel;

import java.util.Arrays;

/** {@code FLOAT64}, and the parts of {@code COMPLEX128}. */
final class DoubleKernel extends Kernel {
  private static final double[] ZEROS = new double[TILE_BYTES / Double.BYTES];

  private final double[] extremes = ZEROS.clone();
  private final double[] nans = ZEROS.clone();
  private final double[] a;
  private final double[] b;

  DoubleKernel() {
    this(new double[TILE_BYTES / Double.BYTES], new double[TILE_BYTES / Double.BYTES]);
  }

  private DoubleKernel(double[] a, double[] b) {
    super(a, b, Double.BYTES, Double.BYTES);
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
      extremes[i] = Math.max(a[i], b[i]);
    }
    keepExtremes(count);
  }

  @Override
  void min(int count) {
    for (int i = 0; i < count; i++) {
      extremes[i] = Math.min(a[i], b[i]);
    }
    keepExtremes(count);
  }

  /** Ignoring NaN takes branches, so that is left until a tile is known to hold one. */
  private void keepExtremes(int count) {
    for (int i = 0; i < count; i++) {
      nans[i] = Math.min(Math.abs(extremes[i]), 0);
    }
    if (Arrays.equals(nans, 0, count, ZEROS, 0, count)) {
      System.arraycopy(extremes, 0, a, 0, count);
      return;
    }
    for (int i = 0; i < count; i++) {
      a[i] = Double.isNaN(a[i]) ? b[i] : Double.isNaN(b[i]) ? a[i] : extremes[i];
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
