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
 * Deals the input to the tasks of a barrier stage, and numbers the ranks. It runs in every task
 * once they have met, and gives each the same answer. Dealing after Spark has placed the tasks
 * needs no locality hints, which Spark may ignore or wait on for ever.
 *
 * @param tasks for each rank, its task's index
 * @param shares for each rank, its pieces in the RDD's order
 */
record Deal(List<Integer> tasks, List<List<Piece>> shares) {
  private static final Comparator<Piece> IN_ORDER =
      Comparator.comparingInt(Piece::partition).thenComparingLong(Piece::from);

  /**
   * Gives each piece to a task in the executor that holds it. With {@code even}, a piece that would
   * overfill those tasks goes to the emptiest task anywhere. Ranks follow the order of their first
   * rows.
   *
   * @param executors each task's executor
   */
  static Deal of(List<Piece> pieces, List<String> executors, boolean even) {
    int size = executors.size();
    List<List<Piece>> hands = emptyHands(size);
    Map<String, List<Integer>> tasksIn =
        IntStream.range(0, size).boxed().collect(Collectors.groupingBy(executors::get));
    // Tasks are taken in the order of their executors, which is the same from job to job.
    List<Integer> everyone =
        IntStream.range(0, size).boxed().sorted(Comparator.comparing(executors::get)).toList();
    long[] loads = new long[size];
    Comparator<Integer> byLoad = Comparator.comparingLong(task -> loads[task]);
    double fair = (double) pieces.stream().mapToLong(Piece::weight).sum() / size;
    List<Piece> spare = new ArrayList<>();
    for (Piece piece :
        pieces.stream().sorted(Comparator.comparingLong(each -> -each.weight())).toList()) {
      Optional<Integer> local =
          piece.block().holders().stream()
              .flatMap(holder -> tasksIn.getOrDefault(holder, List.of()).stream())
              .min(byLoad);
      if (local.isPresent()
          && (!even
              || loads[local.get()] == 0
              || loads[local.get()] + piece.weight() / 2.0 <= fair)) {
        hands.get(local.get()).add(piece);
        loads[local.get()] += piece.weight();
      } else {
        spare.add(piece);
      }
    }
    for (Piece piece : spare) {
      int task = Collections.min(everyone, byLoad);
      hands.get(task).add(piece);
      loads[task] += piece.weight();
    }
    hands.forEach(hand -> hand.sort(IN_ORDER));
    List<Integer> order =
        everyone.stream()
            .sorted(
                Comparator.comparing(
                    task -> hands.get(task).stream().findFirst().orElse(null),
                    Comparator.nullsLast(IN_ORDER)))
            .toList();
    return new Deal(order, order.stream().map(hands::get).toList());
  }

  /**
   * Repeats an earlier deal, for ranks whose checkpoints go with their rows. Each rank goes to the
   * free task that holds most of its share.
   *
   * @param earlier the {@link #pieceIds} of that deal
   */
  static Deal repeating(List<List<Integer>> earlier, List<Piece> pieces, List<String> executors) {
    Map<Integer, Integer> owners = new HashMap<>();
    for (int rank = 0; rank < earlier.size(); rank++) {
      for (int id : earlier.get(rank)) {
        owners.put(id, rank);
      }
    }
    List<List<Piece>> shares = emptyHands(executors.size());
    pieces.forEach(
        piece ->
            shares.get(owners.getOrDefault(piece.id(), piece.id() % shares.size())).add(piece));
    List<Integer> free = new ArrayList<>(IntStream.range(0, executors.size()).boxed().toList());
    List<Integer> tasks = new ArrayList<>();
    for (List<Piece> share : shares) {
      Integer best =
          Collections.max(
              free,
              Comparator.comparingLong(
                  task ->
                      share.stream()
                          .filter(piece -> piece.block().holders().contains(executors.get(task)))
                          .mapToLong(Piece::weight)
                          .sum()));
      free.remove(best);
      tasks.add(best);
    }
    return new Deal(tasks, shares);
  }

  private static List<List<Piece>> emptyHands(int count) {
    return Stream.<List<Piece>>generate(ArrayList::new).limit(count).toList();
  }

  /** The same hands, with the ranks in another order. */
  Deal renumbered(List<Integer> order) {
    return new Deal(order, order.stream().map(task -> shares.get(tasks.indexOf(task))).toList());
  }

  List<List<Integer>> pieceIds() {
    return shares.stream().map(share -> share.stream().map(Piece::id).toList()).toList();
  }
}
