package org.xccl.ml;

import java.io.Serializable;

/**
 * A fitted linear regression.
 *
 * @param scale Huber's, or else 1
 * @param inverseDiagonal of the normal equations' matrix, with the intercept's element last
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record RegressionResult(LinearSolution solution, double scale, double[] inverseDiagonal)
    implements Serializable {

  static RegressionResult of(int features, Minimum model, double scale, double[] inverseDiagonal) {
    return new RegressionResult(
        new LinearSolution(new LinearShape(features, 1, 0), model), scale, inverseDiagonal);
  }

  /** What tells MLlib's summary that there are no standard errors. */
  static double[] noInverse() {
    return new double[] {0};
  }
}
