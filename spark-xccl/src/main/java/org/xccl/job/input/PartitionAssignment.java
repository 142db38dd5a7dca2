package org.xccl.job.input;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Assigns the input to the tasks of a barrier stage, and numbers the ranks. Every task computes it
 * once they have met, and gets the same answer. Assigning after Spark has placed the tasks needs no
 * locality hints, which Spark may ignore or wait on for ever.
 *
 * @param tasks for each rank, its task's index
 * @param shares for each rank, its splits in the RDD's order
 */
public record PartitionAssignment(List<Integer> tasks, List<List<InputSplit>> shares) {
  /**
   * Gives each split to a task in an executor that holds it. With {@code balance}, a split that
   * would overfill those tasks goes to the emptiest task anywhere. Ranks follow the order of their
   * first rows.
   *
   * @param executors each task's executor
   */
  static PartitionAssignment of(List<InputSplit> splits, List<String> executors, boolean balance) {
    int size = executors.size();
    List<List<InputSplit>> byTask = emptyShares(size);
    Map<String, List<Integer>> tasksIn =
        IntStream.range(0, size).boxed().collect(Collectors.groupingBy(executors::get));
    // Tasks are taken in the order of their executors, which is the same from job to job.
    List<Integer> allTasks =
        IntStream.range(0, size).boxed().sorted(Comparator.comparing(executors::get)).toList();
    long[] loads = new long[size];
    Comparator<Integer> byLoad = Comparator.comparingLong(task -> loads[task]);
    double fair = (double) splits.stream().mapToLong(InputSplit::rows).sum() / size;
    List<InputSplit> remote = new ArrayList<>();
    for (InputSplit split :
        splits.stream().sorted(Comparator.comparingLong(each -> -each.rows())).toList()) {
      Optional<Integer> local =
          split.stored().holders().stream()
              .flatMap(holder -> tasksIn.getOrDefault(holder, List.of()).stream())
              .min(byLoad);
      if (local.isPresent()
          && (!balance
              || !split.stored().movable()
              || loads[local.get()] == 0
              || loads[local.get()] + split.rows() / 2.0 <= fair)) {
        byTask.get(local.get()).add(split);
        loads[local.get()] += split.rows();
      } else {
        remote.add(split);
      }
    }
    for (InputSplit split : remote) {
      int task = Collections.min(allTasks, byLoad);
      byTask.get(task).add(split);
      loads[task] += split.rows();
    }
    byTask.forEach(share -> share.sort(InputSplit.IN_ORDER));
    List<Integer> order =
        allTasks.stream()
            .sorted(
                Comparator.comparing(
                    task -> byTask.get(task).stream().findFirst().orElse(null),
                    Comparator.nullsLast(InputSplit.IN_ORDER)))
            .toList();
    return new PartitionAssignment(order, order.stream().map(byTask::get).toList());
  }

  /**
   * Gives each rank the splits that it had before. Each rank goes to the free task that holds most
   * of its share.
   *
   * @param earlier the {@link #splitIds} of that assignment
   */
  static PartitionAssignment repeating(
      List<List<Integer>> earlier, List<InputSplit> splits, List<String> executors) {
    Map<Integer, Integer> owners = new HashMap<>();
    for (int rank = 0; rank < earlier.size(); rank++) {
      for (int id : earlier.get(rank)) {
        owners.put(id, rank);
      }
    }
    List<List<InputSplit>> shares = emptyShares(executors.size());
    for (InputSplit split : splits) {
      shares
          .get(owners.getOrDefault(split.id(), Math.floorMod(split.id(), shares.size())))
          .add(split);
    }
    List<Integer> free = new ArrayList<>(IntStream.range(0, executors.size()).boxed().toList());
    List<Integer> tasks = new ArrayList<>();
    for (List<InputSplit> share : shares) {
      Integer best =
          Collections.max(
              free,
              Comparator.comparingLong(task ->
                  share.stream()
                      .filter(split -> split.isIn(executors.get(task)))
                      .mapToLong(InputSplit::rows)
                      .sum()));
      free.remove(/* element */ best);
      tasks.add(best);
    }
    return new PartitionAssignment(tasks, shares);
  }

  private static List<List<InputSplit>> emptyShares(int count) {
    return Stream.<List<InputSplit>>generate(ArrayList::new).limit(count).toList();
  }

  /** The same share for each task, with the ranks in another order. */
  public PartitionAssignment renumbered(List<Integer> order) {
    return new PartitionAssignment(
        order, order.stream().map(task -> shares.get(tasks.indexOf(task))).toList());
  }

  public List<List<Integer>> splitIds() {
    return shares.stream().map(share -> share.stream().map(InputSplit::id).toList()).toList();
  }

  /** How many rows each rank has. */
  public List<Long> sizes() {
    return shares.stream().map(share -> share.stream().mapToLong(InputSplit::rows).sum()).toList();
  }
}
