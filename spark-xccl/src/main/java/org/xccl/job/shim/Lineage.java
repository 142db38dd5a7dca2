package org.xccl.job.shim;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import org.apache.spark.Dependency;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;

/** On the driver: what an RDD is computed from, and how repeatably. */
public final class Lineage {
  private Lineage() {}

  /** The RDD itself and those that it is computed from, following only the chosen dependencies. */
  public static List<RDD<?>> ancestors(RDD<?> rdd, BiPredicate<RDD<?>, Dependency<?>> follows) {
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

  /** The shuffles among the RDD's own dependencies. */
  public static List<ShuffleDependency<?, ?, ?>> shufflesOf(RDD<?> rdd) {
    return dependencies(rdd).stream()
        .filter(ShuffleDependency.class::isInstance)
        .<ShuffleDependency<?, ?, ?>>map(shuffle -> (ShuffleDependency<?, ?, ?>) shuffle)
        .toList();
  }

  /** The shuffles that a task of this RDD reads. */
  public static List<ShuffleDependency<?, ?, ?>> nearestShuffles(RDD<?> rdd) {
    return ancestors(rdd, (child, parent) -> !(parent instanceof ShuffleDependency)).stream()
        .flatMap(sameStage -> shufflesOf(sameStage).stream())
        .toList();
  }

  /** Whether computing one partition again cannot move rows to or from another. */
  public static boolean hasIndependentPartitions(RDD<?> rdd) {
    return nearestShuffles(rdd).isEmpty()
        && !rdd.outputDeterministicLevel().equals(DeterministicLevel.INDETERMINATE());
  }

  /** For how many of its map tasks a shuffle has output. */
  public static int availableMapOutputs(int shuffleId) {
    return tracker().getNumAvailableOutputs(shuffleId);
  }

  /** Makes the next job that needs this shuffle run all of its map tasks. */
  public static void forgetShuffleOutput(int shuffleId) {
    if (tracker().containsShuffle(shuffleId)) {
      tracker().unregisterAllMapAndMergeOutput(shuffleId);
    }
  }

  private static MapOutputTrackerMaster tracker() {
    return (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
  }

  private static List<Dependency<?>> dependencies(RDD<?> rdd) {
    return ScalaBridge.toList(ScalaBridge.call(rdd, "dependencies"));
  }
}
