package org.xccl.it;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.common.Iterators;

/**
 * The numbers from 0 to below {@link #ROWS}, each in an array, after random steps that move rows
 * between partitions, cache them, or refill one array with them. No step changes the multiset.
 */
final class RandomLineage implements AutoCloseable {
  static final int ROWS = 6000;

  private final List<JavaRDD<long[]>> cached = new ArrayList<>();
  private final List<String> steps = new ArrayList<>();
  private JavaRDD<long[]> rows;

  RandomLineage(TestCluster cluster, Random random) {
    rows = cluster.numbers(ROWS, 1 + random.nextInt(5)).map(number -> new long[] {number});
    for (int left = 1 + random.nextInt(4); left > 0; left--) {
      step(random.nextInt(7), 1 + random.nextInt(5));
    }
    if (random.nextBoolean()) {
      steps.add("refill");
      rows = rows.mapPartitions(RandomLineage::refill);
    }
  }

  private void step(int kind, int partitions) {
    if (kind < 2) {
      steps.add((kind == 0 ? "partitionBy " : "partitionBy random keys ") + partitions);
      rows =
          inRandomOrder(
              rows.keyBy(row -> kind == 0 ? row[0] / 7 : new Random().nextLong())
                  .partitionBy(new HashPartitioner(partitions))
                  .values());
    } else if (kind < 4) {
      steps.add("repartition " + partitions);
      rows = rows.repartition(partitions);
    } else if (kind == 4) {
      steps.add("coalesce " + partitions);
      rows = rows.coalesce(partitions);
    } else {
      steps.add(kind == 5 ? "cache" : "cache twice");
      rows =
          rows.map(row -> row)
              .persist(kind == 5 ? StorageLevel.MEMORY_ONLY() : StorageLevel.MEMORY_AND_DISK_2());
      cached.add(rows);
    }
  }

  /** Makes certain what is only likely for a shuffle's output: another order each time. */
  static <T> JavaRDD<T> inRandomOrder(JavaRDD<T> rows) {
    return rows.mapPartitions(partition -> {
      List<T> all = Ranks.list(() -> partition);
      Collections.shuffle(all);
      return all.iterator();
    });
  }

  private static Iterator<long[]> refill(Iterator<long[]> rows) {
    long[] one = new long[1];
    return Iterators.map(
        rows,
        row -> {
          one[0] = row[0];
          return one;
        });
  }

  JavaRDD<long[]> rows() {
    return rows;
  }

  /** A collective: whether the ranks together have each number exactly once. */
  static boolean isWhole(Communicator comm, Iterable<long[]> rows) {
    long[] counts = new long[ROWS];
    rows.forEach(row -> counts[(int) row[0]]++);
    comm.allReduce(counts, ReduceOp.SUM);
    return Arrays.stream(counts).allMatch(count -> count == 1);
  }

  @Override
  public void close() {
    cached.forEach(rdd -> rdd.unpersist(false));
  }

  @Override
  public String toString() {
    return steps.toString();
  }
}
