package org.xccl.ml.kmeans;

import java.util.Arrays;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.BlockMultiplier;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.InvalidInputException;

/** The centres of the clusters, and exact distances from rows to them. */
final class Centres {
  /**
   * A sparse row's squared distance is found by subtracting from the centre's squared length. If
   * less than this share of that is left, rounding has taken too many digits, and the distance is
   * computed again feature by feature.
   */
  private static final double MIN_ACCURATE_RATIO = 1e-6;

  final double[][] points;
  final double[] squaredLengths;

  /** The same points, in the layout that {@link BlockMultiplier} needs. */
  final double[] matrix;

  Centres(double[][] points) {
    this.points = points;
    squaredLengths = new double[points.length];
    matrix = new double[checkSize(points.length, features())];
    refresh();
  }

  /**
   * Returns how many numbers that many centres have. Throws unless one array can hold those and a
   * weight for each centre.
   */
  static int checkSize(int count, int features) {
    String what = count + " centres of " + features + " features";
    return InvalidInputException.checkLength(count * (features + 1L), what) - count;
  }

  int count() {
    return points.length;
  }

  /**
   * The cost of a pass that searches these centres, as {@code BlockPass} counts it. It is well
   * below one multiplication for each centre, since bounds let most searches be skipped.
   */
  double passCost() {
    return 1 + count() / 4.0;
  }

  int features() {
    return points[0].length;
  }

  /** Recomputes the squared lengths and the matrix. Call it after changing the points. */
  void refresh() {
    Arrays.setAll(squaredLengths, k -> VectorOps.dot(points[k], points[k]));
    for (int j = 0, at = 0; j < features(); j++) {
      for (double[] point : points) {
        matrix[at++] = point[j];
      }
    }
  }

  double squaredDistance(InstanceBlock block, int row, int centre) {
    double[] point = points[centre];
    if (block.isDense()) {
      return VectorOps.squaredDistance(block.values, block.start(row), point);
    }
    double sum = squaredLengths[centre];
    for (int at = block.start(row), end = block.end(row); at < end; at++) {
      sum += block.values[at] * (block.values[at] - 2 * point[block.indices[at]]);
    }
    return sum >= MIN_ACCURATE_RATIO * squaredLengths[centre]
        ? sum
        : sumOfSquares(block, row, point);
  }

  /** A sparse row's squared distance from a point, as a sum in which nothing cancels. */
  private static double sumOfSquares(InstanceBlock block, int row, double[] point) {
    double sum = 0;
    int next = 0;
    for (int at = block.start(row), end = block.end(row); at < end; at++) {
      int j = block.indices[at];
      sum +=
          VectorOps.dot(point, next, point, next, j - next)
              + VectorOps.square(block.values[at] - point[j]);
      next = j + 1;
    }
    return sum + VectorOps.dot(point, next, point, next, point.length - next);
  }
}
