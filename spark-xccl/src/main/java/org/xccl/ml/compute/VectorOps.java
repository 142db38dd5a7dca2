package org.xccl.ml.compute;

/**
 * Arithmetic on whole arrays. Unlike a native BLAS it gives the same bits on every host, which
 * ranks that must take the same decisions rely on.
 */
public final class VectorOps {
  private VectorOps() {}

  public static double dot(double[] a, double[] b) {
    return dot(a, 0, b, 0, a.length);
  }

  /**
   * Keeps four independent sums, so that the processor can overlap their additions. The compiler
   * may not split one floating-point sum by itself.
   */
  public static double dot(double[] a, int fromA, double[] b, int fromB, int length) {
    double s0 = 0;
    double s1 = 0;
    double s2 = 0;
    double s3 = 0;
    int i = 0;
    for (; i < length - 3; i += 4) {
      s0 += a[fromA + i] * b[fromB + i];
      s1 += a[fromA + i + 1] * b[fromB + i + 1];
      s2 += a[fromA + i + 2] * b[fromB + i + 2];
      s3 += a[fromA + i + 3] * b[fromB + i + 3];
    }
    for (; i < length; i++) {
      s0 += a[fromA + i] * b[fromB + i];
    }
    return (s0 + s1) + (s2 + s3);
  }

  /**
   * The squared distance between {@code b} and the equally long part of {@code a} that starts at
   * {@code offset}.
   */
  public static double squaredDistance(double[] a, int offset, double[] b) {
    double s0 = 0;
    double s1 = 0;
    double s2 = 0;
    double s3 = 0;
    int i = 0;
    for (; i < b.length - 3; i += 4) {
      s0 += square(a[offset + i] - b[i]);
      s1 += square(a[offset + i + 1] - b[i + 1]);
      s2 += square(a[offset + i + 2] - b[i + 2]);
      s3 += square(a[offset + i + 3] - b[i + 3]);
    }
    for (; i < b.length; i++) {
      s0 += square(a[offset + i] - b[i]);
    }
    return (s0 + s1) + (s2 + s3);
  }

  public static double square(double value) {
    return value * value;
  }

  public static void addTo(double[] target, double factor, double[] source) {
    addTo(target, factor, source, 0, target.length);
  }

  public static void addTo(double[] target, double factor, double[] source, int from, int to) {
    for (int i = from; i < to; i++) {
      target[i] += factor * source[i];
    }
  }

  public static void scale(double[] values, double factor) {
    scale(values, factor, 0, values.length);
  }

  public static void scale(double[] values, double factor, int from, int to) {
    for (int i = from; i < to; i++) {
      values[i] *= factor;
    }
  }

  /**
   * Scales the first {@code count} values to length 1. Returns false, and changes nothing, if their
   * length is 0.
   */
  public static boolean normalise(double[] values, int count) {
    double length = Math.sqrt(dot(values, 0, values, 0, count));
    for (int i = 0; i < count && length > 0; i++) {
      values[i] /= length;
    }
    return length > 0;
  }
}
