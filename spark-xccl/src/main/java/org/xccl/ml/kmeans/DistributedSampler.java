package org.xccl.ml.kmeans;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import org.apache.spark.ml.linalg.Vector;
import org.xccl.ReduceOp;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.JavaSerialization;

/**
 * Draws a random sample from the rows of all ranks, in one pass. Each row gets a random key, and
 * the rows with the lowest keys are drawn. The random number behind a key depends only on the seed
 * and the row's id, so the sample does not depend on which rank holds a row. Every rank gets the
 * same sample.
 */
final class DistributedSampler {
  private record Entry(double key, Vector row) implements Serializable {}

  private static final Comparator<Entry> BY_KEY = Comparator.comparingDouble(Entry::key);

  private final TrainingData data;
  private final long seed;

  /** This rank's rows that may still be drawn, with the highest key first. */
  private final PriorityQueue<Entry> entries = new PriorityQueue<>(BY_KEY.reversed());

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
    for (InstanceBlock block : data.blocks()) {
      for (int row = 0; row < block.rows; row++) {
        if (weight(block, row) == 0) {
          continue;
        }
        // Taking the lowest of exponential variates, each with its row's weight as the rate, is a
        // weighted draw (Efraimidis and Spirakis, 2006).
        double key = -Math.log(1 - uniform(block, row)) / weight(block, row);
        if (entries.size() < count || key < entries.element().key) {
          entries.add(new Entry(key, block.vector(row)));
        }
        if (entries.size() > count) {
          entries.remove();
        }
      }
    }
    return gatherLowestKeys(count);
  }

  /**
   * A collective: draws about {@code expected} rows, with probabilities in proportion to their
   * weighted squared distances from the nearest centre. A row is drawn if its key is below {@code
   * expected} over the total of those. That total only grows during the pass, so a row whose key is
   * already too high can be dropped at once.
   */
  List<Vector> byDistance(NearestCandidate nearest, List<Vector> centres, double expected) {
    double[] total = {0};
    nearest.forEach(
        centres,
        (block, row, centre, distance) -> {
          double cost = weight(block, row) * distance;
          total[0] += cost;
          double key = uniform(block, row) / cost;
          if (key < expected / total[0]) {
            dropKeysFrom(expected / total[0]);
            entries.add(new Entry(key, block.vector(row)));
          }
        });
    data.comm().allReduce(total, ReduceOp.SUM);
    dropKeysFrom(expected / total[0]);
    return gatherLowestKeys(Integer.MAX_VALUE);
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
