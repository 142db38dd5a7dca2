package org.xccl.job;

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
 * Deals whole partitions to the tasks of a barrier stage, and numbers the ranks. It runs in every
 * task once they have met, and gives each the same answer. Dealing after Spark has placed the tasks
 * needs no locality hints, which Spark may ignore or wait on for ever.
 *
 * @param tasks for each rank, its task's index
 * @param shares for each rank, its blocks in the RDD's order
 */
record Deal(List<Integer> tasks, List<List<StoredInput.Block>> shares) {

  /**
   * Gives each block to a task in the executor that holds it. With {@code even}, a block that would
   * overfill those tasks goes to the emptiest task anywhere.
   *
   * @param executors each task's executor
   */
  static Deal of(List<StoredInput.Block> blocks, List<String> executors, boolean even) {
    int size = executors.size();
    List<List<StoredInput.Block>> hands =
        Stream.<List<StoredInput.Block>>generate(ArrayList::new).limit(size).toList();
    Map<String, List<Integer>> tasksIn =
        IntStream.range(0, size).boxed().collect(Collectors.groupingBy(executors::get));
    // Tasks are taken in the order of their executors, which is the same from job to job.
    List<Integer> everyone =
        IntStream.range(0, size).boxed().sorted(Comparator.comparing(executors::get)).toList();
    long[] loads = new long[size];
    Comparator<Integer> byLoad = Comparator.comparingLong(task -> loads[task]);
    double fair = (double) blocks.stream().mapToLong(StoredInput.Block::weight).sum() / size;
    List<StoredInput.Block> spare = new ArrayList<>();
    for (StoredInput.Block block :
        blocks.stream().sorted(Comparator.comparingLong(each -> -each.weight())).toList()) {
      Optional<Integer> local =
          block.holders().stream()
              .flatMap(holder -> tasksIn.getOrDefault(holder, List.of()).stream())
              .min(byLoad);
      if (local.isPresent()
          && (!even
              || loads[local.get()] == 0
              || loads[local.get()] + block.weight() / 2.0 <= fair)) {
        hands.get(local.get()).add(block);
        loads[local.get()] += block.weight();
      } else {
        spare.add(block);
      }
    }
    for (StoredInput.Block block : spare) {
      int task = Collections.min(everyone, byLoad);
      hands.get(task).add(block);
      loads[task] += block.weight();
    }
    hands.forEach(hand -> hand.sort(Comparator.comparingInt(StoredInput.Block::partition)));
    List<Integer> order =
        everyone.stream()
            .sorted(
                Comparator.comparingInt(
                    task ->
                        hands.get(task).isEmpty()
                            ? Integer.MAX_VALUE
                            : hands.get(task).get(0).partition()))
            .toList();
    return new Deal(order, order.stream().map(hands::get).toList());
  }

  /**
   * Repeats an earlier deal, for ranks whose checkpoints go with their rows. Each rank goes to the
   * free task that holds most of its share.
   *
   * @param partitions each rank's partitions in that deal
   */
  static Deal repeating(
      List<List<Integer>> partitions, List<StoredInput.Block> blocks, List<String> executors) {
    Map<Integer, Integer> owners = new HashMap<>();
    for (int rank = 0; rank < partitions.size(); rank++) {
      for (int partition : partitions.get(rank)) {
        owners.put(partition, rank);
      }
    }
    List<List<StoredInput.Block>> shares =
        Stream.<List<StoredInput.Block>>generate(ArrayList::new).limit(executors.size()).toList();
    blocks.forEach(
        block ->
            shares
                .get(owners.getOrDefault(block.partition(), block.partition() % shares.size()))
                .add(block));
    List<Integer> free = new ArrayList<>(IntStream.range(0, executors.size()).boxed().toList());
    List<Integer> tasks = new ArrayList<>();
    for (List<StoredInput.Block> share : shares) {
      Integer best =
          Collections.max(
              free,
              Comparator.comparingLong(
                  task ->
                      share.stream()
                          .filter(block -> block.holders().contains(executors.get(task)))
                          .mapToLong(StoredInput.Block::weight)
                          .sum()));
      free.remove(best);
      tasks.add(best);
    }
    return new Deal(tasks, shares);
  }

  List<List<Integer>> partitions() {
    return shares.stream()
        .map(share -> share.stream().map(StoredInput.Block::partition).toList())
        .toList();
  }
}
