package org.xccl.job.input;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * What is assigned to a rank: a stored partition, or a range of its rows.
 *
 * @param id the same whenever the same input is cut for the same rank count. Checkpoints store it
 * @param from the position of its first row in the partition
 * @param rows how many it has. A partition's last split runs to the end, whatever this says
 */
public record InputSplit(int id, StoredPartition stored, long from, long rows) {
  static final Comparator<InputSplit> IN_ORDER =
      Comparator.comparingInt(InputSplit::partition).thenComparingLong(InputSplit::from);

  /** Cutting costs a copy, so it is left until a share would be this many times a fair one. */
  private static final double TOLERANCE = 1.1;

  private static final int SPLITS_IN_A_SHARE = 8;

  static List<InputSplit> whole(List<StoredPartition> partitions) {
    return partitions.stream()
        .map(stored -> new InputSplit(stored.partition(), stored, 0, stored.rows()))
        .toList();
  }

  /** Cuts the partitions, if they are too few or too unequal to make even shares whole. */
  static List<InputSplit> forEvenShares(List<StoredPartition> partitions, int ranks) {
    double fair = (double) partitions.stream().mapToLong(StoredPartition::rows).sum() / ranks;
    PriorityQueue<Long> loads = new PriorityQueue<>(Collections.nCopies(ranks, 0L));
    partitions.stream()
        .map(StoredPartition::rows)
        .sorted(Comparator.reverseOrder())
        .forEach(rows -> loads.add(loads.remove() + rows));
    if (Collections.max(loads) <= Math.ceil(fair * TOLERANCE)) {
      return whole(partitions);
    }
    List<InputSplit> splits = new ArrayList<>();
    int nextId = -1;
    for (StoredPartition stored : partitions) {
      long rows = stored.rows();
      long count = Math.max(1, Math.min(rows, (long) Math.ceil(rows * SPLITS_IN_A_SHARE / fair)));
      for (long i = 0, from = 0; i < count; i++) {
        long size = rows / count + (i < rows % count ? 1 : 0);
        splits.add(new InputSplit(i == 0 ? stored.partition() : nextId--, stored, from, size));
        from += size;
      }
    }
    return splits;
  }

  int partition() {
    return stored.partition();
  }

  boolean isIn(String executor) {
    return stored.holders().contains(executor);
  }
}
