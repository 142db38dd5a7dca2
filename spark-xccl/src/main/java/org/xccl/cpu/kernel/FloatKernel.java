package org.xccl.cpu.kernel;

import java.util.Arrays;

/** {@code FLOAT32}, and the parts of {@code COMPLEX64}. */
final class FloatKernel extends Kernel {
  private static final float[] ZEROS = new float[TILE_BYTES / Float.BYTES];

  private final float[] extremes = ZEROS.clone();
  private final float[] nans = ZEROS.clone();
  private final float[] a;
  private final float[] b;

  FloatKernel() {
    this(new float[TILE_BYTES / Float.BYTES], new float[TILE_BYTES / Float.BYTES]);
  }

  FloatKernel(float[] a, float[] b) {
    super(a, b, Float.BYTES, Float.BYTES);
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
      a[i] = Float.isNaN(a[i]) ? b[i] : Float.isNaN(b[i]) ? a[i] : extremes[i];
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
