package org.xccl.ml.linear;

import java.io.Serializable;
import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.BlockMultiplier;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.optim.OptimizerResult;
import org.xccl.ml.shim.RegressionMetrics;

/**
 * A fitted linear regression.
 *
 * @param scale the fitted scale of Huber's loss, or 1 for squared error
 * @param inverseDiagonal the diagonal of the inverse of the normal equations' matrix, with the
 *     intercept's element last
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record RegressionResult(OptimizerResult model, double scale, double[] inverseDiagonal)
    implements Serializable {

  /** The result, together with the error metrics that the model's summary shows. */
  public record Measured(RegressionResult result, FittedModel fitted, RegressionMetrics metrics)
      implements Serializable {}

  /**
   * A result without standard errors. MLlib's summary takes a diagonal of a single 0 to mean that.
   */
  RegressionResult(OptimizerResult model, double scale) {
    this(model, scale, new double[] {0});
  }

  /** A collective: measures the model's errors on the training data, in one pass. */
  Measured measure(TrainingData data, ColumnSummary summary, boolean hasIntercept) {
    int label = summary.label();
    double weight = data.weight();
    double[] sums = data.sum(3, 1, () -> errorSums(data.features(), summary.mean(label)));
    // This is the total sum of squares as MLlib defines it. With weights, that is not the same as
    // the weighted sum of squared deviations.
    double total =
        hasIntercept
            ? VectorOps.square(summary.deviation(label)) * (weight - 1)
            : summary.squaredDeviations(label) + weight * VectorOps.square(summary.mean(label));
    double r2 = 1 - sums[1] / total;
    long rows = data.weightedRows();
    long degreesOfFreedom = rows - data.features() - (hasIntercept ? 1 : 0);
    double r2adj = 1 - (1 - r2) * (degreesOfFreedom + data.features()) / degreesOfFreedom;
    return new Measured(
        this,
        new FittedModel(new ModelLayout(data.features(), 1, 0), model),
        new RegressionMetrics(
            sums[2] / weight,
            sums[0] / weight,
            sums[1] / weight,
            r2,
            r2adj,
            rows,
            degreesOfFreedom));
  }

  /**
   * Adds up three weighted sums: the absolute errors, the squared errors, and the squared distances
   * of the predictions from the label's mean.
   */
  private BlockPass.Aggregator<InstanceBlock> errorSums(int features, double mean) {
    BlockMultiplier multiplier = new BlockMultiplier(features, 1);
    double[] products = new double[multiplier.capacity()];
    return (block, rowsBefore, sums) -> {
      for (int first = 0; first < block.rows; first += multiplier.stride(block)) {
        int count = multiplier.load(block, first);
        multiplier.multiply(model.point(), products);
        for (int i = 0; i < count; i++) {
          double prediction = products[i] + model.point()[features];
          double error = prediction - block.label(first + i);
          double weight = block.weight(first + i);
          sums[0] += weight * Math.abs(error);
          sums[1] += weight * error * error;
          sums[2] += weight * VectorOps.square(prediction - mean);
        }
      }
    };
  }
}
