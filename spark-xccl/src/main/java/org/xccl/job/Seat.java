package org.xccl.job;

import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.xccl.UniqueId;
import org.xccl.job.internals.Scheduler;

/**
 * One task, as the others see it at the rendezvous.
 *
 * @param held the name of the communicator that it has kept an end of, or empty
 * @param heldRank its rank in that one
 * @param uniqueId for a new communicator, from the first task; otherwise empty
 */
record Seat(String executor, String host, String held, int heldRank, String uniqueId) {
  static Seat own() {
    return new Seat(SparkEnv.get().executorId(), Scheduler.advertisedHost(), "", -1, "");
  }

  static Seat parse(String message) {
    String[] words = message.split("\n", -1);
    return new Seat(words[0], words[1], words[2], Integer.parseInt(words[3]), words[4]);
  }

  /** For each rank, the task that holds it, if together they hold one whole communicator. */
  static Optional<List<Integer>> keptOrder(List<Seat> seats) {
    String name = seats.get(0).held;
    return name.isEmpty() || !seats.stream().allMatch(seat -> seat.held.equals(name))
        ? Optional.empty()
        : Optional.of(
            IntStream.range(0, seats.size())
                .boxed()
                .sorted(Comparator.comparing(task -> seats.get(task).heldRank))
                .toList());
  }

  Seat holding(Shelf.End end) {
    return new Seat(executor, host, end.name(), end.comm().rank(), uniqueId);
  }

  Seat offering(UniqueId id) {
    return new Seat(
        executor, host, held, heldRank, Base64.getEncoder().encodeToString(id.toBytes()));
  }

  UniqueId id() {
    return UniqueId.fromBytes(Base64.getDecoder().decode(uniqueId));
  }

  String message() {
    return String.join("\n", executor, host, held, Integer.toString(heldRank), uniqueId);
  }

  /** It leaves out the unique id, which is a secret. */
  @Override
  public String toString() {
    return "executor " + executor + ", " + host;
  }
}
