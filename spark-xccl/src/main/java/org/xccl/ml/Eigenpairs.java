package org.xccl.ml;

import dev.ludovic.netlib.lapack.LAPACK;
import java.io.Serializable;
import java.util.Arrays;
import org.netlib.util.intW;
import org.xccl.XcclException;
import org.xccl.ml.internals.Netlib;

/**
 * The leading eigenvalues of a positive semi-definite matrix, largest first.
 *
 * @param vectors their eigenvectors, one after another
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record Eigenpairs(double[] values, double[] vectors) implements Serializable {
  static Eigenpairs none() {
    return new Eigenpairs(new double[0], new double[0]);
  }

  /**
   * Overwrites the matrix, whose columns lie {@code stride} apart. It uses the routine that MLlib's
   * PCA uses, so that the vectors get the same signs.
   */
  static Eigenpairs of(double[] matrix, int size, int stride, int count) {
    LAPACK lapack = Netlib.lapack();
    double[] values = new double[size];
    double[] work = new double[checkSize(size)];
    double[] left = new double[size * size];
    double[] right = new double[size * size];
    intW info = new intW(0);
    lapack.dgesdd(
        "A",
        size,
        size,
        matrix,
        stride,
        values,
        left,
        size,
        right,
        size,
        work,
        work.length,
        new int[8 * size],
        info);
    if (info.val != 0) {
      throw new XcclException("LAPACK's dgesdd failed with code " + info.val + ".");
    }
    return new Eigenpairs(Arrays.copyOf(values, count), Arrays.copyOf(left, count * size));
  }

  /**
   * Refuses a matrix that is too large to decompose, and otherwise returns the work array's length.
   */
  static int checkSize(int size) {
    return BadInput.checkLength(4L * size * size + 200L * size, "The decomposition");
  }

  double least() {
    return values[values.length - 1];
  }

  /** Takes from a vector its parts along these. */
  void removeFrom(double[] vector) {
    for (int at = 0; at < vectors.length; at += vector.length) {
      double part = Dense.dot(vectors, at, vector, 0, vector.length);
      for (int j = 0; j < vector.length; j++) {
        vector[j] -= part * vectors[at + j];
      }
    }
  }

  /** Puts a single larger pair in its place, which pushes the least one out. */
  void insert(Eigenpairs single) {
    int size = single.vectors.length;
    int place = values.length - 1;
    for (; place > 0 && values[place - 1] < single.least(); place--) {
      values[place] = values[place - 1];
      System.arraycopy(vectors, (place - 1) * size, vectors, place * size, size);
    }
    values[place] = single.least();
    System.arraycopy(single.vectors, 0, vectors, place * size, size);
  }
}
