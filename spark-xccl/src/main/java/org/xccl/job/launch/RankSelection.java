package org.xccl.job.launch;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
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

  /**
   * Picks {@code count} ranks, alike from one job to the next. Each executor that holds rows gets
   * one first, and further ranks follow the rows. Any that are left spread evenly over the others.
   */
  static RankSelection of(
      List<RollMessage.Present> tasks, int count, SlotRequest request, ClusterState state) {
    Placement placement = request.placement();
    Map<String, List<RollMessage.Present>> byExecutor = byExecutor(tasks);
    Map<String, Integer> taken = new TreeMap<>();
    ToIntFunction<String> ranksIn = id -> taken.getOrDefault(id, 0);
    ToLongFunction<String> rowsIn = id -> request.rowsByExecutor().getOrDefault(id, 0L);
    Queue<String> open =
        new PriorityQueue<>(
            Comparator.comparing(
                    (String id) -> rowsIn.applyAsLong(id) == 0 || taken.containsKey(id))
                .thenComparingDouble(id -> -rowsIn.applyAsLong(id) / (ranksIn.applyAsInt(id) + 1.0))
                .thenComparingInt(ranksIn)
                .thenComparing(Comparator.naturalOrder()));
    open.addAll(byExecutor.keySet());
    for (int left = count; left > 0; left--) {
      String id = open.remove();
      int room = Math.min(placement.slots().ranksEach(), requireNonNull(byExecutor.get(id)).size());
      if (taken.merge(id, 1, Integer::sum) < room) {
        open.add(id);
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
