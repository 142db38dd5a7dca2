package org.xccl.ml.kmeans;

import org.xccl.ReduceOp;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.JavaSerialization;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import org.apache.spark.ml.linalg.Vector;


/**
 * Draws rows from all ranks in one pass. A row's ticket depends only on the seed and on its place
 * in its partition, so the draw does not depend on which rank holds it. Every rank gets the same
 * rows.
 */
final class DistributedSampler {
  private record Entry(double key, Vector row) implements Serializable {}

  private static final Comparator<Entry> BY_KEY = Comparator.comparingDouble(Entry::key);

  private final TrainingData data;
  private final long seed;

  /** The rows that can still win, the worst first. */
  private final PriorityQueue<Entry> entries = new PriorityQueue<>(BY_KEY.reversed());

  /** Serves one draw. */
  DistributedSampler(TrainingData data, long seed) {
    this.data = data;
    this.seed = seed;
  }

  /** A collective: up to {@code count} rows, each as likely as it is heavy. */
  List<Vector> byWeight(int count) {
    for (InstanceBlock block : data.blocks()) {
      for (int row = 0; row < block.rows; row++) {
        if (weight(block, row) == 0) {
          continue;
        }
        // The lowest of exponential variates is a weighted draw (Efraimidis and Spirakis, 2006).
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
   * A collective: about {@code expected} rows, each as likely as its weighted squared distance from
   * the nearest centre is large. The sum of those only grows, so a row that has lost stays lost.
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

  /** If no row has weight, all count alike. */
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
