package org.xccl.ml;

import java.io.Serializable;
import org.xccl.ReduceOp;
import org.xccl.ml.shim.RegressionMetrics;

/**
 * A fitted linear regression.
 *
 * @param scale Huber's, or else 1
 * @param inverseDiagonal of the normal equations' matrix, with the intercept's element last
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record RegressionResult(Minimum model, double scale, double[] inverseDiagonal)
    implements Serializable {

  /** The result with all that its summary needs. */
  record Measured(RegressionResult result, LinearSolution solution, RegressionMetrics metrics)
      implements Serializable {}

  /** A single 0 tells MLlib's summary that there are no standard errors. */
  RegressionResult(Minimum model, double scale) {
    this(model, scale, new double[] {0});
  }

  /** A collective. */
  Measured measure(TrainingData data, ColumnSummary moments, boolean hasIntercept) {
    int label = moments.label();
    double weight = data.weight();
    double[] sums = errorSums(data, moments.mean(label));
    // With weights, MLlib's total is this, which differs from the scatter.
    double total =
        hasIntercept
            ? VectorOps.square(moments.deviation(label)) * (weight - 1)
            : moments.scatter(label) + weight * VectorOps.square(moments.mean(label));
    double r2 = 1 - sums[1] / total;
    long rows = data.weightedRows();
    long freedom = rows - data.features() - (hasIntercept ? 1 : 0);
    double r2adj = 1 - (1 - r2) * (freedom + data.features()) / freedom;
    return new Measured(
        this,
        new LinearSolution(new LinearShape(data.features(), 1, 0), model),
        new RegressionMetrics(
            sums[2] / weight, sums[0] / weight, sums[1] / weight, r2, r2adj, rows, freedom));
  }

  /** Of absolute errors, of squared errors, and of predictions' squared distances from the mean. */
  private double[] errorSums(TrainingData data, double mean) {
    double[] sums = new double[3];
    BlockMultiplier tile = new BlockMultiplier(data.features(), 1);
    double[] products = new double[tile.capacity()];
    for (InstanceBlock block : data.blocks()) {
      for (int first = 0; first < block.rows; first += tile.stride(block)) {
        int count = tile.load(block, first);
        tile.multiply(model.point(), products);
        for (int i = 0; i < count; i++) {
          double prediction = products[i] + model.point()[data.features()];
          double error = prediction - block.label(first + i);
          double weight = block.weight(first + i);
          sums[0] += weight * Math.abs(error);
          sums[1] += weight * error * error;
          sums[2] += weight * VectorOps.square(prediction - mean);
        }
      }
    }
    data.comm().allReduce(sums, ReduceOp.SUM);
    return sums;
  }
}
