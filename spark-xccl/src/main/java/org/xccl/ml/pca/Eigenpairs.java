package org.xccl.ml.pca;

import java.io.Serializable;
import org.xccl.ml.compute.VectorOps;

/**
 * The leading eigenvalues of a positive semi-definite matrix, largest first, and their
 * eigenvectors.
 *
 * @param vectors the eigenvectors, one after another
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record Eigenpairs(double[] values, double[] vectors) implements Serializable {
  static Eigenpairs none() {
    return new Eigenpairs(new double[0], new double[0]);
  }

  double least() {
    return values[values.length - 1];
  }

  /** Makes a vector orthogonal to these eigenvectors, in place. */
  void removeFrom(double[] vector) {
    for (int at = 0; at < vectors.length; at += vector.length) {
      double part = VectorOps.dot(vectors, at, vector, 0, vector.length);
      for (int j = 0; j < vector.length; j++) {
        vector[j] -= part * vectors[at + j];
      }
    }
  }

  /**
   * Inserts one pair in sorted order, and drops the smallest. The new eigenvalue must be larger
   * than that one.
   */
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
