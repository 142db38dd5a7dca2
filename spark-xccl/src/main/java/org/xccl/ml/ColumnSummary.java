package org.xccl.ml;

import java.util.Arrays;
import org.apache.spark.ml.linalg.Vectors;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/**
 * The weighted mean and spread of each feature, and of the label as one more column.
 *
 * <p>One pass sums the distances from the heaviest row, which cannot lie far from the mean for the
 * spread. So a column far from zero keeps its precision, and a constant one has a spread of exactly
 * 0.
 */
final class ColumnSummary {
  private final double[] means;
  private final double[] deviations;
  private final double freedom;

  /** A collective. */
  ColumnSummary(TrainingData data) {
    data.checkHasWeight();
    means = heaviestRow(data);
    deviations = new double[means.length];
    double[] sums = sums(data, means);
    data.comm().allReduce(sums, ReduceOp.SUM);
    double weight = data.weight();
    // MLlib's sum(w) - sum(w * w) / sum(w), in a form that does not cancel if one row is very
    // heavy.
    freedom = 2 * data.pairedWeight() / weight;
    for (int j = 0; j < means.length; j++) {
      double offset = sums[2 * j] / weight;
      double scatter = sums[2 * j + 1] - offset * sums[2 * j];
      if (!Double.isFinite(scatter) || !Double.isFinite(freedom)) {
        throw new InvalidInputException(
            (j == data.features() ? "The label" : "Feature " + j)
                + " or the weights are so large that its variance overflows. Scale them down.");
      }
      means[j] += offset;
      deviations[j] = freedom > 0 && scatter > 0 ? Math.sqrt(scatter / freedom) : 0;
    }
  }

  private ColumnSummary(double[] means, ColumnSummary rest) {
    this.means = means;
    deviations = rest.deviations;
    freedom = rest.freedom;
  }

  /** The moments once these columns have been centred. */
  ColumnSummary withMeansOfZero(int[] columns) {
    double[] moved = means.clone();
    Arrays.stream(columns).forEach(column -> moved[column] = 0);
    return new ColumnSummary(moved, this);
  }

  double mean(int column) {
    return means[column];
  }

  /** The unbiased sample standard deviation. */
  double deviation(int column) {
    return deviations[column];
  }

  /** The weighted sum of squared distances from the mean. */
  double scatter(int column) {
    return VectorOps.square(deviations[column]) * freedom;
  }

  /** What a regression divides the label by, given its sample's or its population's deviation. */
  double labelUnit(double deviation) {
    return deviation > 0 ? deviation : Math.abs(mean(label()));
  }

  int label() {
    return means.length - 1;
  }

  private static double[] heaviestRow(TrainingData data) {
    Communicator comm = data.comm();
    double[] row =
        new double
            [InvalidInputException.checkLength(2L * data.features() + 2, "The statistics") / 2];
    double[] weights = new double[comm.size()];
    weights[comm.rank()] = copyHeaviestRow(data, row);
    comm.allReduce(weights, ReduceOp.SUM);
    comm.broadcast(XcclBuffer.of(row), Vectors.dense(weights).argmax());
    return row;
  }

  /** Returns the weight of this rank's heaviest row, or 0 if it has none. */
  private static double copyHeaviestRow(TrainingData data, double[] target) {
    double heaviest = 0;
    for (InstanceBlock block : data.blocks()) {
      int found = -1;
      for (int row = 0; row < block.rows; row++) {
        if (block.weight(row) > heaviest) {
          heaviest = block.weight(row);
          found = row;
        }
      }
      if (found >= 0) {
        block.copyRow(found, target, 0);
        target[block.features] = block.label(found);
      }
    }
    return heaviest;
  }

  /** For each column, the sum of its distances from {@code origin}, then of their squares. */
  private static double[] sums(TrainingData data, double[] origin) {
    int features = data.features();
    double[] sums = new double[2 * origin.length];
    // The weight of a column's zeros is a difference of these, and may be far smaller than both.
    CompensatedSums storedWeight = new CompensatedSums(features);
    CompensatedSums sparseWeight = new CompensatedSums(1);
    for (InstanceBlock block : data.blocks()) {
      for (int row = 0; row < block.rows; row++) {
        double weight = block.weight(row);
        if (weight == 0) {
          continue;
        }
        add(sums, features, weight, block.label(row) - origin[features]);
        if (block.isDense()) {
          addDense(block, row, origin, sums);
        } else {
          sparseWeight.add(0, weight);
          addSparse(block, row, origin, sums, storedWeight);
        }
      }
    }
    for (int j = 0; j < features; j++) {
      add(sums, j, sparseWeight.minus(0, storedWeight, j), -origin[j]);
    }
    return sums;
  }

  private static void addDense(InstanceBlock block, int row, double[] origin, double[] sums) {
    double weight = block.weight(row);
    int start = block.start(row);
    for (int j = 0; j < block.features; j++) {
      add(sums, j, weight, block.values[start + j] - origin[j]);
    }
  }

  private static void addSparse(
      InstanceBlock block, int row, double[] origin, double[] sums, CompensatedSums storedWeight) {
    double weight = block.weight(row);
    for (int at = block.start(row), end = block.end(row); at < end; at++) {
      int j = block.indices[at];
      add(sums, j, weight, block.values[at] - origin[j]);
      if (origin[j] != 0) { // otherwise its zeros add nothing, so they need no counting
        storedWeight.add(j, weight);
      }
    }
  }

  private static void add(double[] sums, int column, double weight, double distance) {
    sums[2 * column] += weight * distance;
    sums[2 * column + 1] += weight * distance * distance;
  }
}
