package org.xccl.job;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.xccl.CallListener;
import org.xccl.Communicator;
import org.xccl.ReusableCommunicator;
import org.xccl.UniqueId;
import org.xccl.mesh.Durations;

/**
 * Takes one task from its start to a communicator: the one that its executor has kept, if every
 * task holds an end of that, and otherwise a new one.
 */
final class CommunicatorJoiner {
  /** The driver's deadline knows who is missing, so a task's own comes this much later. */
  private static final Duration DRIVER_FIRST = Duration.ofSeconds(5);

  private final JoinSpec spec;
  private final CommunicatorFactory factory;
  private final TaskContext task;
  private final Rendezvous rendezvous;
  private Shelf.@Nullable End end;
  private List<Seat> seats = List.of();

  CommunicatorJoiner(JoinSpec spec, TaskContext task, Rendezvous rendezvous) {
    this.spec = spec;
    this.factory = new CommunicatorFactory(spec, task);
    this.rendezvous = rendezvous;
    this.task = task;
  }

  /** Swaps seats in one {@code allGather}, so that every task reaches the same decisions. */
  List<Seat> meet(DriverLine driver) throws IOException {
    end = Shelf.take(factory.kindsFor()::contains).orElse(null);
    Seat own = end == null ? fresh() : Seat.own().holding(end);
    driver.tell(new Event.Arrived(task.partitionId()));
    seats = swap(own);
    factory.check(seats);
    return seats;
  }

  /** Joins a new communicator, in place of any that was kept. */
  void join(int rank) throws IOException {
    if (end != null) {
      end.comm().close();
      end = null;
    }
    // An unused id holds a port and a thread until it expires, so a task that hoped to reuse has
    // made none.
    UniqueId id = (seats.get(0).uniqueId().isEmpty() ? swap(fresh()) : seats).get(0).id();
    end = factory.join(seats, id, rank);
  }

  /** Returns once every rank is ready to start. */
  Communicator lend(CallListener listener) {
    return requireNonNull(end).comm().lend(factory.limits().withListener(listener));
  }

  /** Has every rank take a step before the function's lease, and returns once all have. */
  <R> R together(Function<Communicator, R> step) {
    ReusableCommunicator comm = requireNonNull(end).comm();
    R result = step.apply(comm.lend(factory.limits()));
    comm.takeBack();
    return result;
  }

  void runTogether(Runnable step) {
    var unused =
        together(
            comm -> {
              step.run();
              return comm;
            });
  }

  /** Waits for the other ranks to finish, and keeps the communicator for the next job. */
  void finish() {
    Shelf.End done = requireNonNull(end);
    done.comm().takeBack();
    end = null;
    Shelf.put(done, spec.keepAlive());
  }

  void abandon(Throwable cause) {
    if (end != null) {
      end.comm().abandon(cause);
    }
  }

  /** Gives up the ports and memory of idle communicators, and takes a seat for a new one. */
  private Seat fresh() throws IOException {
    List<String> devices = factory.kindsFor().stream().map(Shelf.Kind::device).toList();
    Shelf.release(kind -> devices.contains(kind.device()));
    return task.partitionId() == 0 ? Seat.own().offering(factory.newId()) : Seat.own();
  }

  private List<Seat> swap(Seat own) {
    return rendezvous
        .allGather(own.message(), spec.startTimeout().plus(DRIVER_FIRST))
        .orElseThrow(
            () ->
                new AttemptFailedException(
                    "Another task did not reach the rendezvous within "
                        + Durations.spell(spec.startTimeout())
                        + "."))
        .stream()
        .map(Seat::parse)
        .toList();
  }
}
