package org.xccl.ml.pca;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.ColumnShift;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.Covariance;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.linear.LinearObjective;
import org.xccl.ml.linear.Losses;
import org.xccl.ml.linear.ModelLayout;

/**
 * Multiplies vectors by the features' {@link Covariance} without forming that matrix. Each product
 * takes one pass over the rows of all ranks. Rank 0 calls {@link #multiply}, while the other ranks
 * wait in {@link #serve} and add their rows' part.
 */
final class CovarianceOperator {
  private final TrainingData data;
  private final int features;
  private final double[] means;

  /**
   * The constant features. They are left out, since they would add only rounding errors, which may
   * be large.
   */
  private final int[] constants;

  private final LinearObjective variance;

  // The product is computed as a gradient. A linear model projects the centred rows onto the
  // vector, and the gradient of half the projections' variance is the covariance times that vector.
  private final double[] model;
  private final double[] gradient;

  CovarianceOperator(TrainingData data, ColumnSummary summary) {
    this.data = data;
    features = data.features();
    means = new double[features];
    ColumnShift shift = ColumnShift.forProducts(summary);
    Arrays.setAll(means, shift.apply(summary)::mean);
    constants = IntStream.range(0, features).filter(j -> summary.deviation(j) == 0).toArray();
    variance =
        new LinearObjective(
            shift.apply(data), new ModelLayout(features, 1, 0), () -> Losses.squared(0, 1));
    model = new double[features + 1];
    gradient = new double[features + 1];
  }

  /** On rank 0: sets {@code product} to the covariance times the vector. */
  void multiply(double[] vector, double[] product) {
    System.arraycopy(vector, 0, model, 0, features);
    Arrays.stream(constants).forEach(j -> model[j] = 0);
    model[features] = -VectorOps.dot(means, model);
    round(true);
    System.arraycopy(gradient, 0, product, 0, features);
    VectorOps.addTo(product, -gradient[features], means);
    Arrays.stream(constants).forEach(j -> product[j] = 0);
    VectorOps.scale(product, data.weight());
  }

  /** On rank 0: makes the other ranks return from {@link #serve}. */
  void stopServing() {
    round(false);
  }

  /** On the other ranks: takes part in each product, until rank 0 calls {@link #stopServing}. */
  void serve() {
    boolean wanted;
    do {
      wanted = round(true);
    } while (wanted);
  }

  /** A collective: computes one product if rank 0 wants one, and returns whether it did. */
  private boolean round(boolean wanted) {
    long[] goOn = {wanted ? 1 : 0};
    data.comm().broadcast(XcclBuffer.of(goOn), 0);
    if (goOn[0] == 0) {
      return false;
    }
    data.comm().broadcast(XcclBuffer.of(model), 0);
    Arrays.fill(gradient, 0);
    variance.evaluate(model, gradient);
    data.comm().allReduce(gradient, ReduceOp.SUM);
    return true;
  }
}
