package org.xccl.job.rank;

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
import org.xccl.common.Durations;
import org.xccl.job.event.DriverClient;
import org.xccl.job.event.TaskEvent;
import org.xccl.job.retry.AttemptFailedException;

/**
 * Takes one task from its start to a communicator: the cached one if every task has found a rank of
 * it in its executor, and otherwise a new one.
 */
final class CommunicatorJoiner {
  /**
   * A task's deadline is this much later than the driver's, whose error can name the missing tasks.
   */
  private static final Duration DRIVER_FIRST = Duration.ofSeconds(5);

  private final JoinSpec spec;
  private final CommunicatorFactory factory;
  private final TaskSlot slot;
  private final Rendezvous rendezvous;
  private CommunicatorCache.@Nullable Entry cached;
  private List<TaskInfo> taskInfos = List.of();

  CommunicatorJoiner(JoinSpec spec, TaskContext task, TaskSlot slot, Rendezvous rendezvous) {
    this.spec = spec;
    this.factory = new CommunicatorFactory(spec, task, slot);
    this.rendezvous = rendezvous;
    this.slot = slot;
  }

  /** Exchanges every task's {@link TaskInfo}, so that all of them reach the same decisions. */
  List<TaskInfo> meet(DriverClient driver) throws IOException {
    cached = CommunicatorCache.take(factory.keysFor()::contains).orElse(null);
    TaskInfo own = cached == null ? infoForNewCommunicator() : TaskInfo.own().withCached(cached);
    driver.tell(new TaskEvent.Arrived(slot.index()));
    taskInfos = exchange(own);
    factory.check(taskInfos);
    return taskInfos;
  }

  /** Joins a new communicator, in place of any that was kept. */
  void join(int rank) throws IOException {
    if (cached != null) {
      cached.comm().close();
      cached = null;
    }
    // An unused id holds a port and a thread until it expires, so task 0 made
    // none if it had a cached communicator. Then a second exchange is needed.
    UniqueId id =
        (taskInfos.get(0).uniqueId().isEmpty() ? exchange(infoForNewCommunicator()) : taskInfos)
            .get(0)
            .id();
    cached = factory.join(taskInfos, id, rank);
  }

  /** Returns once every rank is ready to start. */
  Communicator lend(CallListener listener) {
    return requireNonNull(cached).comm().lend(factory.limits().withListener(listener));
  }

  /** Has every rank take a step before the function's lease, and returns once all have. */
  <R> R together(Function<Communicator, R> step) {
    ReusableCommunicator comm = requireNonNull(cached).comm();
    R result = step.apply(comm.lend(factory.limits()));
    comm.takeBack();
    return result;
  }

  void runTogether(Runnable step) {
    var unused =
        together(comm -> {
          step.run();
          return comm;
        });
  }

  /** Waits for the other ranks to finish, and keeps the communicator for the next job. */
  void finish() {
    CommunicatorCache.Entry done = requireNonNull(cached);
    done.comm().takeBack();
    cached = null;
    CommunicatorCache.put(done, spec.keepAlive());
  }

  void abandon(Throwable cause) {
    if (cached != null) {
      cached.comm().abandon(cause);
    }
  }

  /**
   * Frees the ports and memory of idle communicators on this task's devices. Task 0 makes the id.
   */
  private TaskInfo infoForNewCommunicator() throws IOException {
    List<String> devices = factory.keysFor().stream().map(CommunicatorCache.Key::device).toList();
    CommunicatorCache.release(key -> devices.contains(key.device()));
    return slot.index() == 0 ? TaskInfo.own().withUniqueId(factory.newId()) : TaskInfo.own();
  }

  private List<TaskInfo> exchange(TaskInfo own) {
    return rendezvous
        .allGather(own.message(), spec.startTimeout().plus(DRIVER_FIRST))
        .orElseThrow(() ->
            new AttemptFailedException(
                "Another task did not reach the rendezvous within "
                    + Durations.spell(spec.startTimeout())
                    + "."))
        .stream()
        .map(TaskInfo::parse)
        .toList();
  }
}
