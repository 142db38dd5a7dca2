package org.xccl.ml.kmeans;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import org.apache.spark.ml.linalg.Vector;
import org.xccl.ml.compute.BlockPass;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.JavaSerialization;

/**
 * Draws a random sample from the rows of all ranks, in one pass. Each row gets a random key, and
 * the rows with the lowest keys are drawn. The random number behind a key depends only on the seed
 * and the row's id, so the sample does not depend on which rank or thread reads a row. Every rank
 * gets the same sample.
 */
final class DistributedSampler {
  private record Entry(double key, long id, Vector row) implements Serializable {}

  private static final Comparator<Entry> BY_KEY =
      Comparator.comparingDouble(Entry::key).thenComparingLong(Entry::id);

  /** Widens a bound on the keys by more than rounding can have narrowed it. */
  private static final double ROUNDING_MARGIN = 1.001;

  private final TrainingData data;
  private final long seed;

  /** This rank's rows that may still be drawn, with the highest key first. */
  private final PriorityQueue<Entry> entries = new PriorityQueue<>(BY_KEY.reversed());

  /** No row with a higher key can still be drawn. It only falls. */
  private volatile double maxKey = Double.POSITIVE_INFINITY;

  /** Each sample needs a new sampler. */
  DistributedSampler(TrainingData data, long seed) {
    this.data = data;
    this.seed = seed;
  }

  /**
   * A collective: draws up to {@code count} rows without replacement, with probabilities in
   * proportion to their weights.
   */
  List<Vector> byWeight(int count) {
    BlockPass.Aggregator<InstanceBlock> draw =
        (block, rowsBefore, noSums) -> {
          for (int row = 0; row < block.rows; row++) {
            if (weight(block, row) > 0) {
              // Taking the lowest of exponential variates, each with its row's weight as the rate,
              // is a
              // weighted draw (Efraimidis and Spirakis, 2006).
              double key = -Math.log(1 - uniform(block, row)) / weight(block, row);
              if (key <= maxKey) {
                keepLowest(count, entry(key, block, row));
              }
            }
          }
        };
    new BlockPass<>(data.blocks(), 0, 1, () -> draw).run(new double[0]);
    return gatherLowestKeys(count);
  }

  private synchronized void keepLowest(int count, Entry entry) {
    entries.add(entry);
    if (entries.size() > count) {
      maxKey = entries.remove().key;
    }
  }

  /**
   * A collective: draws about {@code expected} rows, with probabilities in proportion to their
   * weighted squared distances from the nearest centre. A row is drawn if its key is below {@code
   * expected} over the total of those. That total is at least what one thread has seen so far, so a
   * row whose key is already too high can be dropped at once.
   */
  List<Vector> byDistance(NearestCandidate nearest, List<Vector> centres, double expected) {
    double total = nearest.sum(centres, 1, () -> new DistanceDraw(expected))[0];
    dropKeysFrom(expected / total);
    return gatherLowestKeys(Integer.MAX_VALUE);
  }

  /** Keeps the rows that may be drawn, and sums their costs. */
  private final class DistanceDraw implements NearestCandidate.Visitor {
    private final double expected;
    private double seen;

    DistanceDraw(double expected) {
      this.expected = expected;
    }

    @Override
    public void visit(
        InstanceBlock block, int row, int candidate, double squaredDistance, double[] sums) {
      double cost = weight(block, row) * squaredDistance;
      sums[0] += cost;
      seen += cost;
      double key = uniform(block, row) / cost;
      double bound = ROUNDING_MARGIN * expected / seen;
      if (key < bound) {
        keepBelow(bound, entry(key, block, row));
      }
    }
  }

  private synchronized void keepBelow(double bound, Entry entry) {
    dropKeysFrom(bound);
    entries.add(entry);
  }

  private static Entry entry(double key, InstanceBlock block, int row) {
    return new Entry(key, block.firstId + row, block.vector(row));
  }

  private void dropKeysFrom(double key) {
    while (!entries.isEmpty() && entries.element().key >= key) {
      entries.remove();
    }
  }

  /** The row's weight, or 1 if every row has weight 0. */
  private double weight(InstanceBlock block, int row) {
    return data.weightedRows() == 0 ? 1 : block.weight(row);
  }

  private double uniform(InstanceBlock block, int row) {
    return new SplittableRandom(seed + block.firstId + row).nextDouble();
  }

  private List<Vector> gatherLowestKeys(int limit) {
    List<Entry> all = new ArrayList<>();
    for (byte[] bytes :
        data.comm().allGather(JavaSerialization.write(entries.toArray(Entry[]::new)))) {
      all.addAll(Arrays.asList(JavaSerialization.read(bytes, Entry[].class)));
    }
    return all.stream().sorted(BY_KEY).limit(limit).map(Entry::row).toList();
  }
}
