package org.xccl.job.input;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.spark.Dependency;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;
import org.xccl.job.shim.Lineage;
import org.xccl.job.shim.Scheduler;
import org.xccl.job.shim.SchedulerEvents;

/**
 * Guards, around one Spark job, each {@link RetainedOutput} that is computed from a shuffle. Spark
 * replaces a lost partition by running that shuffle again, and keeps the surviving partitions. But
 * a shuffle may send a row to another partition each time, and the output then misses some rows and
 * repeats others. Spark's own rollback covers only some of these cases, so such an output is
 * dropped whole, with all that was computed from it.
 */
final class ShuffleRerunGuard {
  private enum Fill {
    EMPTY,
    PARTIAL,
    FULL
  }

  /**
   * For outputs that our jobs filled from empty: the time of the last executor loss before that.
   */
  private static final Map<Object, Long> FILLED_AFTER =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final RDD<?> input;

  /** The guarded outputs, and how much of each there was before the job. */
  private final Map<RetainedOutput, Fill> before = new HashMap<>();

  /** Call it just before the job. It drops the outputs that the job could not safely complete. */
  ShuffleRerunGuard(RDD<?> input) {
    this.input = input;
    for (RetainedOutput output : outputsBehind(input)) {
      if (!Lineage.nearestShuffles(output.rdd()).isEmpty()) {
        int available = output.available();
        before.put(
            output,
            available == output.rdd().getNumPartitions()
                ? Fill.FULL
                : available == 0 ? Fill.EMPTY : Fill.PARTIAL);
      }
    }
    if (before.containsValue(Fill.PARTIAL) || before.containsValue(Fill.EMPTY)) {
      dropIfOlderThanALoss();
    }
  }

  /** Since that loss, another job may have run the shuffle again without touching the output. */
  private void dropIfOlderThanALoss() {
    long lastLoss = Scheduler.timeOfLastExecutorLoss(input.context());
    drop(
        RetainedOutput.of(Lineage.ancestors(input, this::mustCompute)).stream()
            .filter(output -> before.get(output) == Fill.PARTIAL)
            .filter(output -> FILLED_AFTER.getOrDefault(output.owner(), 0L) != lastLoss)
            .toList());
    before.forEach((output, fill) -> {
      if (fill == Fill.EMPTY) {
        FILLED_AFTER.put(output.owner(), lastLoss);
      }
    });
  }

  /** Whether the job needs an RDD's parent, rather than finding all of its output kept. */
  private boolean mustCompute(RDD<?> child, Dependency<?> parent) {
    return before.get(new RetainedOutput.Cache(child)) != Fill.FULL
        && !(parent instanceof ShuffleDependency<?, ?, ?> shuffle
            && before.get(new RetainedOutput.Shuffle(shuffle)) == Fill.FULL);
  }

  /** Call it after the job. It drops the outputs that may now be mixed, and returns whether any. */
  boolean dropIfMixed(SchedulerEvents events) {
    if (before.isEmpty()) {
      return false;
    }
    boolean known = events.awaitDelivery();
    List<RetainedOutput> mixed =
        before.keySet().stream().filter(output -> !known || mayBeMixed(output, events)).toList();
    drop(mixed);
    return !mixed.isEmpty();
  }

  /** The shuffles that it reads may run once to fill an empty output, and otherwise not at all. */
  private boolean mayBeMixed(RetainedOutput output, SchedulerEvents events) {
    int allowed = before.get(output) == Fill.EMPTY ? 1 : 0;
    return Lineage.nearestShuffles(output.rdd()).stream()
        .anyMatch(shuffle -> events.runsOf(shuffle.shuffleId()) > allowed);
  }

  /** Also drops the outputs that were computed from these. */
  private void drop(List<RetainedOutput> outputs) {
    if (outputs.isEmpty()) {
      return;
    }
    for (RetainedOutput output : List.copyOf(before.keySet())) {
      if (outputs.contains(output) || !Collections.disjoint(outputsBehind(output.rdd()), outputs)) {
        output.drop();
        before.put(output, Fill.EMPTY);
      }
    }
  }

  private static List<RetainedOutput> outputsBehind(RDD<?> rdd) {
    return RetainedOutput.of(Lineage.ancestors(rdd, (child, parent) -> true));
  }
}
