package org.xccl.job.shim;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.apache.spark.Dependency;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;

/** On the driver: what an RDD is computed from, and how repeatably. */
public final class Lineage {
  private Lineage() {}

  /** The RDD itself and those that it is computed from, looking behind only the chosen ones. */
  public static List<RDD<?>> ancestors(RDD<?> rdd, Predicate<RDD<?>> looksBehind) {
    return walk(rdd, (child, dependency) -> looksBehind.test(child));
  }

  /** The shuffles that a task of this RDD reads. */
  public static List<ShuffleDependency<?, ?, ?>> nearestShuffles(RDD<?> rdd) {
    List<ShuffleDependency<?, ?, ?>> shuffles = new ArrayList<>();
    for (RDD<?> sameStage : walk(rdd, (child, each) -> !(each instanceof ShuffleDependency))) {
      for (Dependency<?> dependency : dependencies(sameStage)) {
        if (dependency instanceof ShuffleDependency<?, ?, ?> shuffle) {
          shuffles.add(shuffle);
        }
      }
    }
    return shuffles;
  }

  /** Whether computing one partition again cannot move rows to or from another. */
  public static boolean hasIndependentPartitions(RDD<?> rdd) {
    return nearestShuffles(rdd).isEmpty()
        && !rdd.outputDeterministicLevel().equals(DeterministicLevel.INDETERMINATE());
  }

  /** Makes the next job that needs this shuffle run all of its map tasks. */
  public static void forgetShuffleOutput(int shuffleId) {
    MapOutputTrackerMaster tracker = (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
    if (tracker.containsShuffle(shuffleId)) {
      tracker.unregisterAllMapAndMergeOutput(shuffleId);
    }
  }

  private static List<RDD<?>> walk(RDD<?> rdd, BiPredicate<RDD<?>, Dependency<?>> follows) {
    List<RDD<?>> found = new ArrayList<>(List.of(rdd));
    Set<Integer> seen = new HashSet<>();
    for (int i = 0; i < found.size(); i++) {
      for (Dependency<?> dependency : dependencies(found.get(i))) {
        if (follows.test(found.get(i), dependency) && seen.add(dependency.rdd().id())) {
          found.add(dependency.rdd());
        }
      }
    }
    return found;
  }

  private static List<Dependency<?>> dependencies(RDD<?> rdd) {
    return ScalaBridge.toList(ScalaBridge.call(rdd, "dependencies"));
  }
}
