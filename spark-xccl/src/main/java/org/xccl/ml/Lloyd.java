package org.xccl.ml;

import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Lloyd's iteration, with Hamerly's bound: a row remembers its centre and how far the next one was.
 * While its own is nearer than that, less what the others have moved, it needs no search.
 *
 * <p>For cosine distance, rows and centres have length 1. Their squared distance is then twice the
 * cosine distance, so the same search serves.
 */
final class Lloyd {
  private final Iterable<InstanceBlock> blocks;
  private final Centres centres;
  private final boolean cosine;
  private final NearestCentre nearest;
  private final int[] assigned;
  private final float[] bounds;
  private final int[] unsure;
  private final int[] chosen;
  private final double[] distances;
  private final double[] mean;

  /** Each cluster's weighted sum of rows, then each one's weight, and last the cost. */
  private final double[] sums;

  private final int firstWeight;
  private int farthestMoved;
  private double largestMove;
  private double secondMove;

  Lloyd(
      Iterable<InstanceBlock> blocks,
      long rows,
      Centres centres,
      boolean cosine,
      boolean multiplies) {
    this.blocks = blocks;
    this.centres = centres;
    this.cosine = cosine;
    nearest = new NearestCentre(centres, multiplies);
    assigned = new int[(int) Math.min(rows, NearestCentre.MAX_REMEMBERED_ROWS)];
    bounds = new float[assigned.length];
    unsure = new int[nearest.centre.length];
    chosen = new int[unsure.length];
    distances = new double[unsure.length];
    mean = new double[centres.features()];
    firstWeight = centres.matrix.length;
    sums = new double[firstWeight + centres.count() + 1];
  }

  /**
   * Moves each centre to its cluster's mean, and returns the cost before the move.
   *
   * @param sumOverRanks adds other ranks' sums to this one's, in place
   */
  double step(Consumer<double[]> sumOverRanks) {
    Arrays.fill(sums, 0);
    long before = 0;
    for (InstanceBlock block : blocks) {
      int stride = nearest.stride(block);
      for (int first = 0; first < block.rows; first += stride) {
        int count = Math.min(stride, block.rows - first);
        assign(block, first, count, before);
        add(block, first, count);
      }
      before += block.rows;
    }
    sumOverRanks.accept(sums);
    move();
    return sums[sums.length - 1] / (cosine ? 2 : 1);
  }

  /** Whether no centre moved more than this in the latest step, by the distance measure. */
  boolean movedAtMost(double distance) {
    return (cosine ? VectorOps.square(largestMove) / 2 : largestMove) <= distance;
  }

  private void assign(InstanceBlock block, int first, int count, long rowsBefore) {
    int searches = 0;
    for (int i = 0; i < count; i++) {
      if (!staysPut(block, first + i, rowsBefore + first + i, i)) {
        unsure[searches++] = first + i;
      }
    }
    nearest.search(block, unsure, searches);
    for (int s = 0; s < searches; s++) {
      chosen[unsure[s] - first] = nearest.centre[s];
      distances[unsure[s] - first] = nearest.distance[s];
      long place = rowsBefore + unsure[s];
      if (place < assigned.length) {
        assigned[(int) place] = nearest.centre[s];
        bounds[(int) place] = below(Math.sqrt(nearest.runnerUp[s]));
      }
    }
  }

  private boolean staysPut(InstanceBlock block, int row, long place, int i) {
    if (place >= assigned.length) {
      return false;
    }
    int centre = assigned[(int) place];
    double bound = bounds[(int) place] - (centre == farthestMoved ? secondMove : largestMove);
    if (bound <= 0) {
      return false;
    }
    bounds[(int) place] = below(bound);
    chosen[i] = centre;
    distances[i] = centres.squaredDistance(block, row, centre);
    return distances[i] < bound * bound;
  }

  private static float below(double value) {
    return Math.nextDown((float) value);
  }

  private void add(InstanceBlock block, int first, int count) {
    for (int i = 0; i < count; i++) {
      double weight = block.weight(first + i);
      block.addRow(first + i, weight, sums, chosen[i] * mean.length);
      sums[firstWeight + chosen[i]] += weight;
      sums[sums.length - 1] += weight * distances[i];
    }
  }

  /** A cluster that has no weight, or no direction, keeps its centre. */
  private void move() {
    largestMove = 0;
    secondMove = 0;
    for (int k = 0; k < centres.count(); k++) {
      double weight = sums[firstWeight + k];
      for (int j = 0; j < mean.length && weight > 0; j++) {
        mean[j] = sums[k * mean.length + j] / weight;
      }
      if (weight > 0 && (!cosine || VectorOps.normalise(mean, mean.length))) {
        double moved = Math.sqrt(VectorOps.squaredDistance(mean, 0, centres.points[k]));
        System.arraycopy(mean, 0, centres.points[k], 0, mean.length);
        secondMove = Math.max(secondMove, Math.min(moved, largestMove));
        farthestMoved = moved > largestMove ? k : farthestMoved;
        largestMove = Math.max(largestMove, moved);
      }
    }
    centres.refresh();
  }
}
