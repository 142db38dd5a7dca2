package org.xccl.ml;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;

/** Distinct weighted points that stand for all rows, and are few enough to cluster in one rank. */
final class Candidates {
  private static final int REFINEMENTS = 30;

  @SuppressWarnings("ArrayRecordComponent") // never compared
  record Clustering(double[][] centres, double cost) {}

  private final List<Vector> points;
  private final double[] weights;

  /** Every weight must be above 0. */
  Candidates(List<Vector> points, double[] weights) {
    this.points = points;
    this.weights = weights;
  }

  static double[][] toArrays(List<Vector> points) {
    return points.stream().map(point -> point.copy().toArray()).toArray(double[][]::new);
  }

  Clustering cluster(int count, boolean cosine, SplittableRandom random) {
    Centres centres = new Centres(toArrays(spread(count, random)));
    Lloyd lloyd = new Lloyd(blocks(), points.size(), centres, cosine, true);
    double cost;
    int steps = 0;
    do {
      cost = lloyd.step(sums -> {});
    } while (++steps < REFINEMENTS && !lloyd.movedAtMost(0));
    return new Clustering(centres.points, cost);
  }

  /** Greedy k-means++: each centre is the best of a few draws by squared distance. */
  private List<Vector> spread(int count, SplittableRandom random) {
    List<Vector> centres = new ArrayList<>();
    double[] costs = new double[points.size()];
    Arrays.fill(costs, Double.POSITIVE_INFINITY);
    while (centres.size() < count) {
      double[] odds = centres.isEmpty() ? weights : costs;
      int draws = centres.isEmpty() ? 1 : 2 + (int) Math.log(count);
      Vector best = points.get(draw(odds, random));
      double[] bestCosts = costsWith(best, costs);
      for (int i = 1; i < draws; i++) {
        Vector rival = points.get(draw(odds, random));
        double[] rivalCosts = costsWith(rival, costs);
        if (sum(rivalCosts) < sum(bestCosts)) {
          best = rival;
          bestCosts = rivalCosts;
        }
      }
      centres.add(best);
      costs = bestCosts;
    }
    return centres;
  }

  private double[] costsWith(Vector centre, double[] costs) {
    double[] lower = new double[costs.length];
    Arrays.setAll(
        lower, i -> Math.min(costs[i], weights[i] * Vectors.sqdist(points.get(i), centre)));
    return lower;
  }

  private static int draw(double[] odds, SplittableRandom random) {
    double left = random.nextDouble() * sum(odds);
    int drawn = 0;
    for (int i = 0; i < odds.length && left >= 0; i++) {
      drawn = odds[i] > 0 ? i : drawn;
      left -= odds[i];
    }
    return drawn;
  }

  private static double sum(double[] values) {
    return Arrays.stream(values).sum();
  }

  private List<Block> blocks() {
    List<Block> blocks = new ArrayList<>();
    BlockBuilder builder =
        new BlockBuilder(0, points.get(0).size(), BlockBuilder.MAX_BYTES, blocks::add);
    for (int i = 0; i < weights.length; i++) {
      if (points.get(i) instanceof SparseVector sparse) {
        builder.add(sparse.values(), sparse.indices(), sparse.values().length, 0, weights[i]);
      } else {
        builder.add(points.get(i).toArray(), null, points.get(i).size(), 0, weights[i]);
      }
    }
    builder.flush();
    return blocks;
  }
}
