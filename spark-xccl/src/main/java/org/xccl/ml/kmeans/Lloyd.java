package org.xccl.ml.kmeans;

import java.util.Arrays;
import java.util.function.Consumer;
import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.compute.RankBlocks;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.InstanceBlock;

/**
 * Lloyd's iteration for k-means, with Hamerly's bound to skip searches. Each row keeps its centre
 * and a lower bound on its distance from all other centres. The bound falls by as much as those
 * centres move. While the row's own centre is nearer than the bound, the row needs no search.
 *
 * <p>For cosine distance, rows and centres have length 1. Their squared distance is then twice the
 * cosine distance, so the same search works.
 */
final class Lloyd {
  private final BlockPass<InstanceBlock> pass;
  private final Centres centres;
  private final boolean cosine;

  // For each row, its centre and a lower bound on its distance from every other centre.
  private final int[] assigned;
  private final float[] lowerBounds;

  private final double[] mean;

  /**
   * Holds each cluster's weighted sum of rows, then each cluster's weight from {@code firstWeight}
   * on, and last the cost.
   */
  private final double[] sums;

  private final int firstWeight;
  // Which centre moved farthest in the latest step, how far, and the second largest move.
  private int farthestMoved;
  private double largestMove;
  private double secondMove;

  Lloyd(
      RankBlocks<InstanceBlock> blocks,
      long rows,
      Centres centres,
      boolean cosine,
      boolean usesProducts) {

    this.centres = centres;
    this.cosine = cosine;
    assigned = new int[(int) Math.min(rows, NearestCentre.MAX_CACHED_ROWS)];
    lowerBounds = new float[assigned.length];
    mean = new double[centres.features()];
    firstWeight = centres.matrix.length;
    sums = new double[firstWeight + centres.count() + 1];
    pass =
        new BlockPass<>(blocks, sums.length, centres.passCost(), () -> new Assigner(usesProducts));
  }

  /**
   * Moves each centre to its cluster's mean, and returns the cost before the move.
   *
   * @param sumOverRanks adds other ranks' sums to this one's, in place
   */
  double step(Consumer<double[]> sumOverRanks) {
    Arrays.fill(sums, 0);
    pass.run(sums);
    sumOverRanks.accept(sums);
    move();
    return sums[sums.length - 1] / (cosine ? 2 : 1);
  }

  /**
   * Whether no centre moved more than this in the latest step, by the fit's measure of distance.
   */
  boolean movedAtMost(double distance) {
    return (cosine ? VectorOps.square(largestMove) / 2 : largestMove) <= distance;
  }

  /** Assigns rows to their nearest centres, a batch at a time, and adds them to those clusters. */
  private final class Assigner implements BlockPass.Aggregator<InstanceBlock> {
    private final NearestCentre nearest;
    private final int[] rowsToSearch;

    // For each row of the batch, its centre and its squared distance from it.
    private final int[] chosen;
    private final double[] distances;

    Assigner(boolean usesProducts) {
      nearest = new NearestCentre(centres, usesProducts);
      rowsToSearch = new int[nearest.centre.length];
      chosen = new int[rowsToSearch.length];
      distances = new double[rowsToSearch.length];
    }

    @Override
    public void add(InstanceBlock block, long rowsBefore, double[] partial) {
      int stride = nearest.stride(block);
      for (int first = 0; first < block.rows; first += stride) {
        int count = Math.min(stride, block.rows - first);
        assign(block, first, count, rowsBefore);
        addToClusters(block, first, count, partial);
      }
    }

    private void assign(InstanceBlock block, int first, int count, long rowsBefore) {
      int searches = 0;
      for (int i = 0; i < count; i++) {
        if (!keepsCentre(block, first + i, rowsBefore + first + i, i)) {
          rowsToSearch[searches++] = first + i;
        }
      }
      nearest.search(block, rowsToSearch, searches);
      for (int s = 0; s < searches; s++) {
        chosen[rowsToSearch[s] - first] = nearest.centre[s];
        distances[rowsToSearch[s] - first] = nearest.distance[s];
        long rankRow = rowsBefore + rowsToSearch[s];
        if (rankRow < assigned.length) {
          assigned[(int) rankRow] = nearest.centre[s];
          lowerBounds[(int) rankRow] = roundDown(Math.sqrt(nearest.secondDistance[s]));
        }
      }
    }

    /**
     * Whether the bound proves that the row's centre is still its nearest. If so, entry {@code i}
     * of the batch holds that centre and its distance.
     */
    private boolean keepsCentre(InstanceBlock block, int row, long rankRow, int i) {
      if (rankRow >= assigned.length) {
        return false;
      }
      int centre = assigned[(int) rankRow];
      double bound =
          lowerBounds[(int) rankRow] - (centre == farthestMoved ? secondMove : largestMove);
      if (bound <= 0) {
        return false;
      }
      lowerBounds[(int) rankRow] = roundDown(bound);
      chosen[i] = centre;
      distances[i] = centres.squaredDistance(block, row, centre);
      return distances[i] < bound * bound;
    }

    private void addToClusters(InstanceBlock block, int first, int count, double[] partial) {
      for (int i = 0; i < count; i++) {
        double weight = block.weight(first + i);
        block.addRow(first + i, weight, partial, chosen[i] * mean.length);
        partial[firstWeight + chosen[i]] += weight;
        partial[sums.length - 1] += weight * distances[i];
      }
    }
  }

  private static float roundDown(double value) {
    return Math.nextDown((float) value);
  }

  /**
   * Moves each centre to its cluster's mean. A cluster keeps its centre if it has no weight, or if
   * the distance is cosine and its mean is zero.
   */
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
