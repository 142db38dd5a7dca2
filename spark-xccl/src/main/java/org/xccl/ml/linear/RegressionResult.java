package org.xccl.ml.linear;

import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.BlockMultiplier;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.optim.OptimizerResult;
import org.xccl.ml.shim.RegressionMetrics;
import java.io.Serializable;


/**
 * A fitted linear regression.
 *
 * @param scale Huber's, or else 1
 * @param inverseDiagonal of the normal equations' matrix, with the intercept's element last
 */
@SuppressWarnings("ArrayRecordComponent") public  // never compared
record RegressionResult(OptimizerResult model, double scale, double[] inverseDiagonal)
    implements Serializable {

  /** The result with all that its summary needs. */
   public record Measured(RegressionResult result, FittedModel fitted, RegressionMetrics metrics)
      implements Serializable {}

  /** A single 0 tells MLlib's summary that there are no standard errors. */
  RegressionResult(OptimizerResult model, double scale) {
    this(model, scale, new double[] {0});
  }

  /** A collective. */
  Measured measure(TrainingData data, ColumnSummary summary, boolean hasIntercept) {
    int label = summary.label();
    double weight = data.weight();
    double[] sums = data.sum(3, () -> errorSums(data.features(), summary.mean(label)));
    // With weights, MLlib's total is this, which differs from the scatter.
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

  /** Of absolute errors, of squared errors, and of predictions' squared distances from the mean. */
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
