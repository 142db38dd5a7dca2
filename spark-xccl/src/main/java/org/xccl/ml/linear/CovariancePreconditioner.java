package org.xccl.ml.linear;

import java.util.function.Consumer;
import org.netlib.util.intW;
import org.xccl.XcclBuffer;
import org.xccl.ml.compute.Cancellation;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.Covariance;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.optim.ParameterShard;
import org.xccl.ml.shim.Netlib;

/**
 * Multiplies a linear model's gradient by the inverse of the features' covariance, as estimated
 * from a sample of the rows. Given this as its first guess at the inverse Hessian, L-BFGS need not
 * spend passes over the data to learn how features are correlated. The optimum stays the same.
 */
final class CovariancePreconditioner implements Consumer<double[]> {
  private static final int MAX_FEATURES = 1024;
  private static final int SAMPLED_ROWS_PER_FEATURE = 16;

  /**
   * Is added to the diagonal, so that the inverse is not dominated by sampling noise or by
   * directions in which the data hardly varies.
   */
  private static final double SHRINKAGE = 0.05;

  /**
   * A typical second derivative of a loss. It puts the L2 penalty on the same scale as the
   * covariance.
   */
  private static final double CURVATURE = 0.05;

  private final ModelLayout layout;
  private final double[] inverse;
  private final double[] column;

  /**
   * Whether the matrix is small compared with the data, so that computing it takes less time than
   * it saves.
   */
  static boolean isWorthwhile(TrainingData data, ModelLayout layout) {
    return data.features() <= MAX_FEATURES
        && !ParameterShard.isLargeEnoughToShard(layout.length())
        && data.storedValues()
            >= 2.0 * SAMPLED_ROWS_PER_FEATURE * VectorOps.square(data.features());
  }

  /**
   * A collective. The gradients that it takes are with respect to the scaled variables of {@link
   * FeatureScaling}.
   */
  CovariancePreconditioner(
      TrainingData data,
      ColumnSummary summary,
      ModelLayout layout,
      Penalty penalty,
      boolean hasIntercept) {
    this.layout = layout;
    int features = data.features();
    column = new double[features];
    inverse = new double[features * features];
    long wanted = SAMPLED_ROWS_PER_FEATURE * Math.max(256L, features);
    long sampleEvery = Math.max(1, data.weightedRows() / wanted);
    double[] sample = Covariance.of(data, summary, sampleEvery);
    if (data.comm().rank() == 0) {
      VectorOps.scale(sample, sampleEvery / data.weight());
      estimate(sample, summary, data.weight(), penalty, hasIntercept);
      invert();
    }
    data.comm().broadcast(XcclBuffer.of(inverse), 0);
  }

  /**
   * Writes the matrix that is to be inverted. A sample can miss a rare feature or overrate it, so
   * the variances on the diagonal come from all the rows.
   */
  private void estimate(
      double[] sample,
      ColumnSummary summary,
      double weight,
      Penalty penalty,
      boolean hasIntercept) {
    int features = column.length;
    double[] factors = new double[features];
    double[] offsets = new double[features];
    for (int j = 0; j < features; j++) {
      double scale = penalty.scale(summary.deviation(j));
      double variance = summary.squaredDeviations(j) / weight;
      double sampled = sample[j * (features + 1) + j];
      factors[j] = scale * (sampled > variance ? Math.sqrt(variance / sampled) : 1);
      offsets[j] = hasIntercept ? 0 : scale * summary.mean(j);
      for (int i = 0; i < j; i++) {
        inverse[j * features + i] =
            sample[j * (features + 1) + i] * factors[i] * factors[j] + offsets[i] * offsets[j];
      }
      double ridge = SHRINKAGE + penalty.l2(scale) / CURVATURE;
      inverse[j * features + j] = variance * scale * scale + offsets[j] * offsets[j] + ridge;
    }
  }

  /**
   * Inverts the matrix in place. If rounding has left it not positive definite, the identity is
   * used instead.
   */
  private void invert() {
    int features = column.length;
    intW info = new intW(0);
    Netlib.lapack().dpotrf("U", features, inverse, features, info);
    Cancellation.check();
    if (info.val == 0) {
      Netlib.lapack().dpotri("U", features, inverse, features, info);
    }
    for (int j = 0; j < features; j++) {
      for (int i = 0; i <= j; i++) {
        double element = info.val == 0 ? inverse[j * features + i] : i == j ? 1 : 0;
        inverse[j * features + i] = element;
        inverse[i * features + j] = element;
      }
    }
  }

  @Override
  public void accept(double[] vector) {
    int features = column.length;
    for (int k = 0; k < layout.outputs(); k++) {
      Cancellation.check();
      for (int j = 0; j < features; j++) {
        column[j] = vector[layout.coefficient(k, j)];
      }
      for (int j = 0; j < features; j++) {
        vector[layout.coefficient(k, j)] =
            VectorOps.dot(inverse, j * features, column, 0, features);
      }
    }
  }
}
