package org.xccl.job;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.job.internals.Tasks;
import scala.Tuple2;

/** What one task does, from the rendezvous to its rank and result. */
@SuppressWarnings("ArrayRecordComponent") // never compared
record RankTask<T>(
    JoinSpec join,
    InputPlan<T> input,
    @Nullable RestorePoint restorePoint,
    byte @Nullable [] savedState,
    RankBody<T> body,
    int attempt,
    Meters meters,
    String mailbox,
    long resultLimit)
    implements LaunchedTask {

  @Override
  public Tuple2<Integer, byte[]> run(Rendezvous rendezvous) throws Exception {
    TaskContext task = TaskContext.get();
    DriverLine driver = new DriverLine(mailbox, resultLimit, Tasks.cancellation(task));
    CommunicatorJoiner joiner = new CommunicatorJoiner(join, task, rendezvous);
    Meters.Reader meter = meters.newReader(driver);
    Seat own = Seat.own();
    String name = "task " + task.partitionId() + " (" + own + ")";
    try (InputLoader<T> loader = new InputLoader<>(task, input)) {
      List<Seat> seats = joiner.meet(driver);
      PartitionAssignment natural = input.assign(seats.stream().map(Seat::executor).toList());
      Optional<PartitionAssignment> kept =
          Seat.keptOrder(seats).flatMap(order -> inKeptOrder(natural, order, seats));
      PartitionAssignment assignment = kept.orElse(natural);
      int rank = assignment.tasks().indexOf(task.partitionId());
      name = "rank " + rank + " (" + own + ")";
      driver.tell(new Event.Seated(task.partitionId(), rank, own.executor(), name));
      meter.seat(rank);
      if (kept.isEmpty()) {
        joiner.join(rank);
      }
      // No function starts until every rank has its rows, so a failure up to there is free to
      // retry.
      RankInput<T> rows =
          loader.load(
              assignment,
              assignment.tasks().stream().map(each -> seats.get(each).executor()).toList(),
              rank,
              joiner::runTogether);
      RankCheckpoints checkpoints =
          restorePoint == null
              ? null
              : openCheckpoints(restorePoint, joiner, loader, rows, assignment);
      if (rank == 0 && !driver.ask(new Event.MayStart())) {
        throw new AttemptFailedException("The driver has given up on this attempt.");
      }
      Communicator comm = joiner.lend(meter);
      if (rank == 0) {
        driver.tell(new Event.Started(comm.transport(), kept.isPresent(), assignment.sizes()));
      }
      Rank<T> context =
          new Rank<>(
              comm,
              rows,
              driver,
              attempt,
              checkpoints == null ? null : checkpoints.on(comm),
              new DriverCheckpointStore(driver, savedState));
      byte[] result = context.whileCurrent(() -> body.run(context));
      driver.reserve(result.length);
      joiner.finish();
      meter.flush();
      driver.flush();
      return new Tuple2<>(rank, result);
    } catch (Throwable e) { // Scala's ControlThrowable is neither an Exception nor an Error
      try {
        if (!task.isInterrupted()) {
          driver.fail(Event.Failed.of(name, e), meter::flush);
        }
      } finally {
        joiner.abandon(e);
      }
      task.killTaskIfInterrupted();
      throw e;
    }
  }

  private RankCheckpoints openCheckpoints(
      RestorePoint point,
      CommunicatorJoiner joiner,
      InputLoader<T> loader,
      RankInput<T> rows,
      PartitionAssignment assignment) {
    // Two steps, so that no collective's deadline runs while a rank with more rows hashes them.
    RankCheckpoints checkpoints =
        joiner.together(
            comm ->
                new RankCheckpoints(
                    point,
                    comm.rank(),
                    new ShareFingerprint(rows.iterator(), loader::storeScratch),
                    assignment.splitIds()));
    return joiner.together(
        comm -> {
          checkpoints.checkRows(comm);
          return checkpoints;
        });
  }

  /**
   * Fits an assignment to the ranks of a kept communicator. Ranks follow the order of the rows,
   * which makes sums repeatable. That is given up to spare a device's slow start, unless a
   * checkpoint needs it.
   */
  private Optional<PartitionAssignment> inKeptOrder(
      PartitionAssignment assignment, List<Integer> order, List<Seat> seats) {
    if (IntStream.range(0, order.size())
        .allMatch(
            rank ->
                seats
                    .get(order.get(rank))
                    .executor()
                    .equals(seats.get(assignment.tasks().get(rank)).executor()))) {
      return Optional.of(new PartitionAssignment(order, assignment.shares()));
    }
    return join.isOnCpu() || !input.earlierSplitIds().isEmpty()
        ? Optional.empty()
        : Optional.of(assignment.renumbered(order));
  }
}
