package org.xccl.ml.kmeans;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.xccl.ml.compute.Cancellation;
import org.xccl.ml.compute.RankBlocks;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.BlockBuilder;
import org.xccl.ml.data.InstanceBlock;

/**
 * The last step of k-means||: clusters the weighted candidates, which represent all the rows and
 * are few enough for one rank.
 */
final class LocalKMeansPlusPlus {
  private static final int REFINEMENTS = 30;

  @SuppressWarnings("ArrayRecordComponent") // never compared
  record Clustering(double[][] centres, double cost) {}

  private final List<Vector> points;
  private final double[] weights;

  /** Each dense point's values. A sparse point has an empty array. */
  private final double[][] dense;

  /** The points must be distinct, and every weight must be above 0. */
  LocalKMeansPlusPlus(List<Vector> points, double[] weights) {
    this.points = points;
    this.weights = weights;
    dense =
        points.stream()
            .map(point -> point instanceof SparseVector ? new double[0] : point.toArray())
            .toArray(double[][]::new);
  }

  static double[][] toArrays(List<Vector> points) {
    return points.stream().map(point -> point.copy().toArray()).toArray(double[][]::new);
  }

  Clustering cluster(int count, boolean cosine, SplittableRandom random, ThreadTeam threads) {
    Centres centres = new Centres(toArrays(chooseInitial(count, random)));
    Lloyd lloyd = new Lloyd(blocks(threads), points.size(), centres, cosine, true);
    double cost;
    int steps = 0;
    do {
      cost = lloyd.step(sums -> {});
    } while (++steps < REFINEMENTS && !lloyd.movedAtMost(0));
    return new Clustering(centres.points, cost);
  }

  /**
   * Chooses centres by greedy k-means++: for each one, it draws a few points in proportion to their
   * weighted squared distances, and takes the one that lowers the cost most.
   */
  private List<Vector> chooseInitial(int count, SplittableRandom random) {
    List<Vector> centres = new ArrayList<>();
    double[] costs = new double[points.size()];
    Arrays.fill(costs, Double.POSITIVE_INFINITY);
    double[] drawWeights = weights;
    double total = Arrays.stream(weights).sum();
    while (centres.size() < count) {
      int best = draw(drawWeights, total, random);
      double bestTotal = centres.isEmpty() ? 0 : totalWith(best, costs, false);
      for (int left = centres.isEmpty() ? 0 : 1 + (int) Math.log(count); left > 0; left--) {
        int other = draw(drawWeights, total, random);
        double otherTotal = totalWith(other, costs, false);
        if (otherTotal < bestTotal) {
          best = other;
          bestTotal = otherTotal;
        }
      }
      centres.add(points.get(best));
      total = totalWith(best, costs, true);
      drawWeights = costs;
    }
    return centres;
  }

  /**
   * Returns the total cost if one more point were a centre. With {@code updatesCosts}, it also
   * stores each point's new cost.
   */
  private double totalWith(int centre, double[] costs, boolean updatesCosts) {
    Cancellation.check();
    double total = 0;
    for (int i = 0; i < costs.length; i++) {
      double cost = weights[i] * squaredDistance(i, centre);
      cost = cost < costs[i] ? cost : costs[i];
      total += cost;
      if (updatesCosts) {
        costs[i] = cost;
      }
    }
    return total;
  }

  private double squaredDistance(int a, int b) {
    return dense[a].length > 0 && dense[b].length > 0
        ? VectorOps.squaredDistance(dense[a], 0, dense[b])
        : Vectors.sqdist(points.get(a), points.get(b));
  }

  private static int draw(double[] drawWeights, double total, SplittableRandom random) {
    double left = random.nextDouble() * total;
    int drawn = 0;
    for (int i = 0; i < drawWeights.length && left >= 0; i++) {
      drawn = drawWeights[i] > 0 ? i : drawn;
      left -= drawWeights[i];
    }
    return drawn;
  }

  private RankBlocks<InstanceBlock> blocks(ThreadTeam threads) {
    List<InstanceBlock> blocks = new ArrayList<>();
    BlockBuilder builder =
        new BlockBuilder(0, points.get(0).size(), InstanceBlock.MAX_BYTES, blocks::add);
    for (int i = 0; i < weights.length; i++) {
      if (points.get(i) instanceof SparseVector sparse) {
        builder.add(sparse.values(), sparse.indices(), sparse.values().length, 0, weights[i]);
      } else {
        builder.add(points.get(i).toArray(), null, points.get(i).size(), 0, weights[i]);
      }
    }
    builder.flush();
    return new RankBlocks<>(
        threads, blocks, blocks.stream().mapToLong(InstanceBlock::size).toArray());
  }
}
