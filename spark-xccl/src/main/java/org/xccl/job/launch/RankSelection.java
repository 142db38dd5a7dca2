package org.xccl.job.launch;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.xccl.job.event.RollMessage;
import org.xccl.job.placement.Placement;
import org.xccl.job.placement.RankResources;
import org.xccl.job.rank.TaskSlot;
import org.xccl.job.shim.ClusterState;

/**
 * Which of the tasks that have reported become ranks.
 *
 * @param coreHolders tasks that idle beside a rank until the ranks end. Where an executor has fewer
 *     ranks than slots, they keep its other slots for those ranks, as a resource profile would
 */
record RankSelection(
    Map<RollMessage.Present, TaskSlot> ranks, Set<RollMessage.Present> coreHolders) {
  /** How many ranks these tasks can give. */
  static int count(List<RollMessage.Present> tasks, int ranksEach) {
    return byExecutor(tasks).values().stream()
        .mapToInt(own -> Math.min(ranksEach, own.size()))
        .sum();
  }

  /** Spreads {@code count} ranks evenly over the executors, alike from one job to the next. */
  static RankSelection of(
      List<RollMessage.Present> tasks, int count, Placement placement, ClusterState state) {
    Map<String, List<RollMessage.Present>> byExecutor = byExecutor(tasks);
    Map<String, Integer> taken = new TreeMap<>();
    for (int round = 0, left = count; left > 0; round++) {
      for (var executor : byExecutor.entrySet()) {
        if (left > 0 && round < executor.getValue().size()) {
          taken.merge(executor.getKey(), 1, Integer::sum);
          left--;
        }
      }
    }
    RankSelection selection = new RankSelection(new LinkedHashMap<>(), new HashSet<>());
    taken.forEach((id, ranks) -> {
      ClusterState.Executor executor = state.executor(id).orElseThrow();
      List<RollMessage.Present> own = requireNonNull(byExecutor.get(id));
      int share = placement.slots().tasksIn(executor) / placement.slots().ranksEach();
      int slotsEach = Math.max(1, Math.min(share, own.size() / ranks));
      RankResources resources = placement.resourcesIn(executor).times(slotsEach);
      for (RollMessage.Present task : own.subList(0, ranks)) {
        selection.ranks.put(task, new TaskSlot(selection.ranks.size(), count, resources));
      }
      selection.coreHolders.addAll(own.subList(ranks, ranks * slotsEach));
    });
    return selection;
  }

  private static Map<String, List<RollMessage.Present>> byExecutor(
      List<RollMessage.Present> tasks) {
    return tasks.stream()
        .collect(
            Collectors.groupingBy(
                RollMessage.Present::executor, TreeMap::new, Collectors.toList()));
  }
}
