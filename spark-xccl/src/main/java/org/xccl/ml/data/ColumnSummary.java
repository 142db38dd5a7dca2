package org.xccl.ml.data;

import java.util.Arrays;
import org.apache.spark.ml.linalg.Vectors;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.compute.CompensatedSums;
import org.xccl.ml.compute.VectorOps;

/**
 * The weighted mean and standard deviation of each feature, and of the label, which counts as the
 * last column.
 *
 * <p>One pass sums each value's distance from that of the row with the greatest weight. That row
 * cannot lie many deviations from the mean, so a column far from zero keeps its precision, and a
 * constant column gets a deviation of exactly 0.
 */
public final class ColumnSummary {
  private final double[] means;
  private final double[] deviations;
  private final double degreesOfFreedom;

  /** A collective: summarises the rows of all ranks. */
  public ColumnSummary(TrainingData data) {
    data.checkHasWeight();
    means = heaviestRow(data);
    deviations = new double[means.length];
    double[] origin = means;
    double[] sums = data.sum(2 * origin.length, 2, () -> new DistanceSums(origin));
    double weight = data.weight();
    // This is MLlib's sum(w) - sum(w * w) / sum(w), in a form that keeps its precision when one row
    // has nearly all the weight.
    degreesOfFreedom = 2 * data.pairedWeight() / weight;
    for (int j = 0; j < means.length; j++) {
      double offset = sums[2 * j] / weight;
      double squaredDeviations = sums[2 * j + 1] - offset * sums[2 * j];
      boolean overflows = !Double.isFinite(squaredDeviations) || !Double.isFinite(degreesOfFreedom);
      // The column varies, yet the squares of its distances, or the products of weights, are lost.
      boolean underflows =
          sums[2 * j] != 0 && Math.min(sums[2 * j + 1], data.pairedWeight()) < Double.MIN_NORMAL;
      if (overflows || underflows) {
        throw new InvalidInputException(
            (j == data.features() ? "The label" : "Feature " + j)
                + (overflows
                    ? " or the weights are so large that its variance overflows. Scale them down."
                    : " or the weights are so small that its variance underflows. Scale them up."));
      }
      means[j] += offset;
      deviations[j] =
          degreesOfFreedom > 0 && squaredDeviations > 0
              ? Math.sqrt(squaredDeviations / degreesOfFreedom)
              : 0;
    }
  }

  private ColumnSummary(double[] means, ColumnSummary original) {
    this.means = means;
    deviations = original.deviations;
    degreesOfFreedom = original.degreesOfFreedom;
  }

  /** The summary that the data has after these columns have been centred. */
  ColumnSummary withMeansOfZero(int[] columns) {
    double[] moved = means.clone();
    Arrays.stream(columns).forEach(column -> moved[column] = 0);
    return new ColumnSummary(moved, this);
  }

  public double mean(int column) {
    return means[column];
  }

  /** The unbiased sample standard deviation. */
  public double deviation(int column) {
    return deviations[column];
  }

  /** The weighted sum of squared distances from the mean. */
  public double squaredDeviations(int column) {
    return VectorOps.square(deviations[column]) * degreesOfFreedom;
  }

  /**
   * The number that a regression divides the label by: the given deviation, which may be the
   * sample's or the population's, or the absolute mean if the label is constant.
   */
  public double labelUnit(double deviation) {
    return deviation > 0 ? deviation : Math.abs(mean(label()));
  }

  /** The index of the label's column, which is also the number of features. */
  public int label() {
    return means.length - 1;
  }

  /** A collective: the features and the label of the row with the greatest weight on any rank. */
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

  /**
   * Copies this rank's row of greatest weight into {@code target}, and returns that weight, or 0 if
   * no row has any.
   */
  private static double copyHeaviestRow(TrainingData data, double[] target) {
    double heaviest = 0;
    for (InstanceBlock block : data.blocks().stored()) {
      int found = -1;
      int candidates = block.weights.length == 0 ? 1 : block.rows;
      for (int row = 0; row < candidates; row++) {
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

  /** Sums, for each column, the weighted distances from an origin and then their squares. */
  private static final class DistanceSums implements BlockPass.Aggregator<InstanceBlock> {
    private final double[] origin;
    private final int features;

    // The weight of a column's implicit zeros is that of all sparse rows, less that of those
    // which store the column. The difference may be far smaller than both, so it needs more digits.
    private final CompensatedSums storedWeight;
    private final CompensatedSums sparseWeight = new CompensatedSums(1);

    DistanceSums(double[] origin) {
      this.origin = origin;
      features = origin.length - 1;
      storedWeight = new CompensatedSums(features);
    }

    @Override
    public void add(InstanceBlock block, long rowsBefore, double[] sums) {
      for (int row = 0; row < block.rows; row++) {
        double weight = block.weight(row);
        if (weight == 0) {
          continue;
        }
        addDistance(sums, features, weight, block.label(row) - origin[features]);
        if (block.isDense()) {
          addDense(block, row, sums);
        } else {
          sparseWeight.add(0, weight);
          addSparse(block, row, sums);
        }
      }
    }

    /** Adds the implicit zeros of the sparse rows. */
    @Override
    public double finish(double[] sums) {
      for (int j = 0; j < features; j++) {
        addDistance(sums, j, sparseWeight.minus(0, storedWeight, j), -origin[j]);
      }
      sparseWeight.clear();
      storedWeight.clear();
      return 0;
    }

    private void addDense(InstanceBlock block, int row, double[] sums) {
      double weight = block.weight(row);
      int start = block.start(row);
      for (int j = 0; j < block.features; j++) {
        addDistance(sums, j, weight, block.values[start + j] - origin[j]);
      }
    }

    private void addSparse(InstanceBlock block, int row, double[] sums) {
      double weight = block.weight(row);
      for (int at = block.start(row), end = block.end(row); at < end; at++) {
        int j = block.indices[at];
        addDistance(sums, j, weight, block.values[at] - origin[j]);
        // Zeros are at no distance from an origin of 0, so their weight is then not needed.
        if (origin[j] != 0) {
          storedWeight.add(j, weight);
        }
      }
    }

    private static void addDistance(double[] sums, int column, double weight, double distance) {
      sums[2 * column] += weight * distance;
      sums[2 * column + 1] += weight * distance * distance;
    }
  }
}
