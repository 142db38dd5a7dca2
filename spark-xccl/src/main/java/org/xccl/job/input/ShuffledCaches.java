package org.xccl.job.input;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.IntStream;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.StorageLevel;
import org.slf4j.LoggerFactory;
import org.xccl.job.shim.Blocks;
import org.xccl.job.shim.Lineage;
import org.xccl.job.shim.Scheduler;
import org.xccl.job.shim.SchedulerEvents;

/**
 * Guards, around one Spark job, the user's caches that lie behind a shuffle. Spark replaces a lost
 * block by running the shuffle again, and keeps the surviving blocks. But a shuffle may send a row
 * to another partition each time, often without Spark knowing, and the cache then misses some rows
 * and repeats others. So such a cache is dropped whole. Its RDD stays persisted, and is cached
 * again.
 */
final class ShuffledCaches {
  private enum Fill {
    EMPTY,
    PARTIAL,
    FULL
  }

  /** For caches that our jobs filled from empty: the time of the last executor loss before that. */
  private static final Map<RDD<?>, Long> FILLED_AFTER =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final RDD<?> input;
  private final List<RDD<?>> ancestors;
  private final Map<RDD<?>, Fill> before = new HashMap<>();

  /** Call it just before the job. It drops the caches that the job could not safely complete. */
  ShuffledCaches(RDD<?> input) {
    this.input = input;
    this.ancestors = Lineage.ancestors(input, rdd -> true);
    for (RDD<?> rdd : ancestors) {
      if (isCached(rdd) && !Lineage.nearestShuffles(rdd).isEmpty()) {
        before.put(rdd, fillOf(rdd));
      }
    }
    if (before.containsValue(Fill.PARTIAL) || before.containsValue(Fill.EMPTY)) {
      dropIfOlderThanALoss();
    }
  }

  /** Since that loss, another job may have run the shuffle again without touching the cache. */
  private void dropIfOlderThanALoss() {
    long lastLoss = Scheduler.timeOfLastExecutorLoss(input.context());
    drop(
        Lineage.ancestors(input, rdd -> before.get(rdd) != Fill.FULL).stream()
            .filter(
                rdd ->
                    before.get(rdd) == Fill.PARTIAL
                        && FILLED_AFTER.getOrDefault(rdd, 0L) != lastLoss)
            .toList());
    before.forEach(
        (rdd, fill) -> {
          if (fill == Fill.EMPTY) {
            FILLED_AFTER.put(rdd, lastLoss);
          }
        });
  }

  /** Call it after the job. It drops the caches that may now be mixed, and returns whether any. */
  boolean dropIfMixed(SchedulerEvents events) {
    if (before.isEmpty()) {
      return false;
    }
    boolean known = events.awaitDelivery();
    List<RDD<?>> mixed =
        before.keySet().stream().filter(rdd -> !known || ranAgain(rdd, events)).toList();
    drop(mixed);
    return !mixed.isEmpty();
  }

  /** A shuffle may run once to fill an empty cache, and not at all if the cache has blocks. */
  private boolean ranAgain(RDD<?> cache, SchedulerEvents events) {
    int allowed = before.get(cache) == Fill.EMPTY ? 1 : 0;
    return Lineage.nearestShuffles(cache).stream()
        .anyMatch(shuffle -> events.runsOf(shuffle.shuffleId()) > allowed);
  }

  /** Also drops the caches and shuffle output that were computed from these. */
  private void drop(List<RDD<?>> caches) {
    if (caches.isEmpty()) {
      return;
    }
    for (RDD<?> rdd : ancestors) {
      if (isCached(rdd) && comesFrom(rdd, caches)) {
        LoggerFactory.getLogger(ShuffledCaches.class)
            .warn(
                "Dropping the cached blocks of {}, since the shuffle behind them may have run"
                    + " again.",
                rdd);
        Blocks.removeAll(rdd);
        before.replace(rdd, Fill.EMPTY);
      }
      for (ShuffleDependency<?, ?, ?> shuffle : Lineage.nearestShuffles(rdd)) {
        if (comesFrom(shuffle.rdd(), caches)) {
          Lineage.forgetShuffleOutput(shuffle.shuffleId());
        }
      }
    }
  }

  private static boolean comesFrom(RDD<?> rdd, List<RDD<?>> caches) {
    return Lineage.ancestors(rdd, each -> true).stream().anyMatch(caches::contains);
  }

  private static boolean isCached(RDD<?> rdd) {
    return !rdd.getStorageLevel().equals(StorageLevel.NONE());
  }

  private static Fill fillOf(RDD<?> rdd) {
    List<List<String>> holders =
        Blocks.holders(
            IntStream.range(0, rdd.getNumPartitions())
                .mapToObj(partition -> new Blocks.Id(rdd.id(), partition))
                .toList());
    if (holders.stream().allMatch(List::isEmpty)) {
      return Fill.EMPTY;
    }
    return holders.stream().anyMatch(List::isEmpty) ? Fill.PARTIAL : Fill.FULL;
  }
}
