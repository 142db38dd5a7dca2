package org.xccl.ml.pca;

import org.xccl.ml.compute.VectorOps;
import java.io.Serializable;

/**
 * The leading eigenvalues of a positive semi-definite matrix, largest first.
 *
 * @param vectors their eigenvectors, one after another
 */
@SuppressWarnings("ArrayRecordComponent") public  // never compared
record Eigenpairs(double[] values, double[] vectors) implements Serializable {
  static Eigenpairs none() {
    return new Eigenpairs(new double[0], new double[0]);
  }

  double least() {
    return values[values.length - 1];
  }

  /** Takes from a vector its parts along these. */
  void removeFrom(double[] vector) {
    for (int at = 0; at < vectors.length; at += vector.length) {
      double part = VectorOps.dot(vectors, at, vector, 0, vector.length);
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
