package org.xccl.job.input;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.StorageLevel;
import org.slf4j.LoggerFactory;
import org.xccl.job.shim.Blocks;
import org.xccl.job.shim.Lineage;
import org.xccl.job.shim.SchedulerEvents;

/**
 * Watches, during one Spark job, the user's caches that lie behind an indeterminate shuffle: one
 * that may send a row to another partition each time that it runs. Spark runs such a shuffle again
 * to replace lost blocks, and keeps the surviving blocks, so the cache then misses some rows and
 * repeats others.
 */
final class IndeterminateCaches {
  private final List<RDD<?>> indeterminate;

  /** By shuffle id, how often it may run: never if a cache already holds part of its output. */
  private final Map<Integer, Integer> allowedRuns = new HashMap<>();

  IndeterminateCaches(RDD<?> input) {
    indeterminate = Lineage.ancestors(input).stream().filter(Lineage::isIndeterminate).toList();
    for (RDD<?> rdd : indeterminate) {
      if (isCached(rdd)) {
        int runs = hasBlocks(rdd) ? 0 : 1;
        shufflesReadBy(rdd).forEach(id -> allowedRuns.merge(id, runs, Math::min));
      }
    }
  }

  /**
   * If a cache may now be mixed, drops all that was computed from it, and returns true. The RDDs
   * stay persisted, so their next evaluation caches them again.
   */
  boolean dropIfMixed(SchedulerEvents events) {
    if (allowedRuns.isEmpty()
        || (events.awaitDelivery()
            && allowedRuns.entrySet().stream()
                .allMatch(allowed -> events.runsOf(allowed.getKey()) <= allowed.getValue()))) {
      return false;
    }
    for (RDD<?> rdd : indeterminate) {
      if (isCached(rdd)) {
        LoggerFactory.getLogger(IndeterminateCaches.class)
            .warn("Dropping the cached blocks of {}: the shuffle behind them ran again.", rdd);
        Blocks.removeAll(rdd);
      }
      shufflesReadBy(rdd).forEach(Lineage::forgetShuffleOutput);
    }
    return true;
  }

  private static List<Integer> shufflesReadBy(RDD<?> rdd) {
    return Lineage.nearestShuffles(rdd).stream()
        .filter(shuffle -> Lineage.isIndeterminate(shuffle.rdd()))
        .map(ShuffleDependency::shuffleId)
        .toList();
  }

  private static boolean isCached(RDD<?> rdd) {
    return !rdd.getStorageLevel().equals(StorageLevel.NONE());
  }

  private static boolean hasBlocks(RDD<?> rdd) {
    return Blocks.holders(
            IntStream.range(0, rdd.getNumPartitions())
                .mapToObj(partition -> new Blocks.Id(rdd.id(), partition))
                .toList())
        .stream()
        .anyMatch(holders -> !holders.isEmpty());
  }
}
