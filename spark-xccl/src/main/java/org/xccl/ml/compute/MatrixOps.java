package org.xccl.ml.compute;

import dev.ludovic.netlib.blas.BLAS;
import org.xccl.ml.shim.Netlib;

/**
 * Matrix products that run on the caller's thread, and give the same bits each time. Matrices are
 * stored by columns, as in BLAS.
 *
 * <p>Where Spark's BLAS is built on the Vector API, most of its products are not reproducible. They
 * are then made of calls of the one that is; see {@link Netlib#fastestBlas}.
 */
public final class MatrixOps {
  /** With shorter columns, a scalar dgemm is faster than vectorised calls of dgemv. */
  private static final int MIN_VECTORISED_ROWS = 24;

  // A tile of the left matrix stays in the cache while every column of the right one passes it.
  private static final int TILE_ROWS = 256;
  private static final int TILE_ELEMENTS = 4096;

  /** A matrix that starts at {@code offset}, and whose columns start {@code stride} apart. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  public record View(double[] values, int offset, int stride) {
    private View copyTo(double[] target, int rows, int columns) {
      for (int j = 0; j < columns; j++) {
        System.arraycopy(values, offset + j * stride, target, j * rows, rows);
      }
      return new View(target, 0, rows);
    }
  }

  private MatrixOps() {}

  /** Adds A x to y, where A is m by n. */
  public static void addProduct(int m, int n, View a, double[] x, double[] y) {
    Netlib.fastestBlas().dgemv("N", m, n, 1, a.values, a.offset, a.stride, x, 0, 1, 1, y, 0, 1);
  }

  /** Sets y to A'x, where A is m by n. */
  public static void multiplyTransposed(int m, int n, View a, double[] x, double[] y) {
    int eighth = Netlib.USES_VECTOR_API ? n / 8 : 0;
    for (int j = 0; j < eighth; j++) {
      dotEightColumns(m, a.values, a.offset + j * a.stride, eighth * a.stride, x, y, j, eighth);
    }
    int done = 8 * eighth;
    if (done < n) {
      int rest = a.offset + done * a.stride;
      Netlib.blas().dgemv("T", m, n - done, 1, a.values, rest, a.stride, x, 0, 1, 0, y, done, 1);
    }
  }

  /**
   * Eight independent sums keep the processor's multipliers busy. Their columns lie far apart, so
   * that successive calls read eight streams, which the processor prefetches.
   */
  private static void dotEightColumns(
      int m, double[] a, int offset, int stride, double[] x, double[] y, int at, int step) {
    double s0 = 0;
    double s1 = 0;
    double s2 = 0;
    double s3 = 0;
    double s4 = 0;
    double s5 = 0;
    double s6 = 0;
    double s7 = 0;
    for (int i = 0; i < m; i++) {
      double factor = x[i];
      s0 = Math.fma(a[offset + i], factor, s0);
      s1 = Math.fma(a[offset + stride + i], factor, s1);
      s2 = Math.fma(a[offset + 2 * stride + i], factor, s2);
      s3 = Math.fma(a[offset + 3 * stride + i], factor, s3);
      s4 = Math.fma(a[offset + 4 * stride + i], factor, s4);
      s5 = Math.fma(a[offset + 5 * stride + i], factor, s5);
      s6 = Math.fma(a[offset + 6 * stride + i], factor, s6);
      s7 = Math.fma(a[offset + 7 * stride + i], factor, s7);
    }
    y[at] = s0;
    y[at + step] = s1;
    y[at + 2 * step] = s2;
    y[at + 3 * step] = s3;
    y[at + 4 * step] = s4;
    y[at + 5 * step] = s5;
    y[at + 6 * step] = s6;
    y[at + 7 * step] = s7;
  }

  /**
   * Adds alpha A B to C, where A is m by k and C is m by n.
   *
   * @param transposesB whether {@code b} holds B' instead of B
   */
  public static void addProduct(
      int m, int n, int k, double alpha, View a, View b, boolean transposesB, View c) {
    if (!Netlib.USES_VECTOR_API || m < MIN_VECTORISED_ROWS) {
      Netlib.blas()
          .dgemm(
              "N",
              transposesB ? "T" : "N",
              m,
              n,
              k,
              alpha,
              a.values,
              a.offset,
              a.stride,
              b.values,
              b.offset,
              b.stride,
              1,
              c.values,
              c.offset,
              c.stride);
      return;
    }
    BLAS blas = Netlib.fastestBlas();
    int tileRows = Math.min(m, TILE_ROWS);
    int tileColumns = TILE_ELEMENTS / tileRows / 4 * 4;
    int down = transposesB ? b.stride : 1;
    int across = transposesB ? 1 : b.stride;
    // The vectorised dgemv needs its factors next to each other.
    double[] factors = new double[Math.min(k, tileColumns)];
    // Spark 3.5's BLAS checks bounds as if a tile reached to the end of its last column, so a tile
    // that has only part of each column is copied.
    double[] copy = new double[m > tileRows ? tileRows * factors.length : 0];
    for (int top = 0; top < m; top += tileRows) {
      int rows = Math.min(tileRows, m - top);
      for (int left = 0; left < k; left += tileColumns) {
        int columns = Math.min(tileColumns, k - left);
        View tile = new View(a.values, a.offset + left * a.stride + top, a.stride);
        tile = m > tileRows ? tile.copyTo(copy, rows, columns) : tile;
        for (int j = 0; j < n; j++) {
          for (int i = 0; i < columns; i++) {
            factors[i] = b.values[b.offset + (left + i) * down + j * across];
          }
          int target = c.offset + j * c.stride + top;
          blas.dgemv(
              "N",
              rows,
              columns,
              alpha,
              tile.values,
              tile.offset,
              tile.stride,
              factors,
              0,
              1,
              1,
              c.values,
              target,
              1);
        }
      }
    }
  }
}
