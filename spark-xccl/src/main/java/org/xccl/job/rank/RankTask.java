package org.xccl.job.rank;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.job.checkpoint.DriverCheckpointStore;
import org.xccl.job.checkpoint.RankCheckpoints;
import org.xccl.job.checkpoint.RestorePoint;
import org.xccl.job.checkpoint.ShareFingerprint;
import org.xccl.job.event.DriverClient;
import org.xccl.job.event.TaskEvent;
import org.xccl.job.input.InputLoader;
import org.xccl.job.input.InputPlan;
import org.xccl.job.input.PartitionAssignment;
import org.xccl.job.input.RankInput;
import org.xccl.job.metrics.RankMetrics;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.Tasks;
import scala.Tuple2;

/** What one task does, from the rendezvous to its rank and result. */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record RankTask<T>(
    JoinSpec join,
    InputPlan<T> input,
    @Nullable RestorePoint restorePoint,
    byte @Nullable [] savedState,
    RankBody<T> body,
    int attempt,
    RankMetrics metrics,
    String endpoint,
    long resultLimit)
    implements LaunchedTask {

  @Override
  public Tuple2<Integer, byte[]> run(TaskSlot slot, Rendezvous rendezvous) throws Exception {
    TaskContext task = TaskContext.get();
    DriverClient driver = new DriverClient(endpoint, resultLimit, Tasks.cancellation(task));
    CommunicatorJoiner joiner = new CommunicatorJoiner(join, task, slot, rendezvous);
    RankMetrics.Recorder recorder = metrics.newRecorder(driver);
    TaskInfo own = TaskInfo.own();
    String name = "task " + slot.index() + " (" + own + ")";
    try (InputLoader<T> loader = new InputLoader<>(task, input)) {
      List<TaskInfo> taskInfos = joiner.meet(driver);
      PartitionAssignment byRowOrder =
          input.assign(taskInfos.stream().map(TaskInfo::executor).toList());
      Optional<PartitionAssignment> reused =
          TaskInfo.cachedOrder(taskInfos)
              .flatMap(order -> inCachedOrder(byRowOrder, order, taskInfos));
      PartitionAssignment assignment = reused.orElse(byRowOrder);
      int rank = assignment.tasks().indexOf(slot.index());
      name = "rank " + rank + " (" + own + ")";
      driver.tell(new TaskEvent.RankAssigned(slot.index(), rank, own.executor(), name));
      recorder.taskInfo(rank);
      if (reused.isEmpty()) {
        joiner.join(rank);
      }
      // No function starts until every rank has its rows, so a failure up to there is free to
      // retry.
      RankInput<T> rows =
          loader.load(
              assignment,
              assignment.tasks().stream().map(each -> taskInfos.get(each).executor()).toList(),
              rank,
              joiner::runTogether);
      RankCheckpoints checkpoints =
          restorePoint == null
              ? null
              : openCheckpoints(restorePoint, joiner, loader, rows, assignment);
      if (rank == 0 && !driver.ask(new TaskEvent.MayStart())) {
        throw new AttemptFailedException("The driver has given up on this attempt.");
      }
      Communicator comm = joiner.lend(recorder);
      if (rank == 0) {
        driver.tell(
            new TaskEvent.Started(comm.transport(), reused.isPresent(), assignment.sizes()));
      }
      RankContext<T> context =
          new RankContext<>(
              comm,
              rows,
              driver,
              attempt,
              slot.resources().cores(),
              checkpoints == null ? null : checkpoints.on(comm),
              new DriverCheckpointStore(driver, savedState));
      byte[] result = context.whileCurrent(() -> body.run(context));
      driver.reserve(result.length);
      joiner.finish();
      recorder.flush();
      driver.flush();
      return new Tuple2<>(rank, result);
    } catch (Throwable e) { // Scala's ControlThrowable is neither an Exception nor an Error
      try {
        if (!task.isInterrupted()) {
          driver.fail(TaskEvent.Failed.of(name, e), recorder::flush);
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
        joiner.together(comm ->
            new RankCheckpoints(
                point,
                comm.rank(),
                new ShareFingerprint(rows.iterator(), loader::storeScratch),
                assignment.splitIds()));
    return joiner.together(comm -> {
      checkpoints.checkRows(comm);
      return checkpoints;
    });
  }

  /**
   * Fits an assignment to the rank numbers of a cached communicator, or returns nothing if a new
   * one must be joined. Ranks are normally numbered in the order of their rows, which makes sums
   * repeatable. Joining on a device is slow, so there the cached numbers are kept anyway, unless a
   * checkpoint fixes each rank's rows.
   */
  private Optional<PartitionAssignment> inCachedOrder(
      PartitionAssignment assignment, List<Integer> order, List<TaskInfo> taskInfos) {
    if (IntStream.range(0, order.size())
        .allMatch(rank ->
            taskInfos
                .get(order.get(rank))
                .executor()
                .equals(taskInfos.get(assignment.tasks().get(rank)).executor()))) {
      return Optional.of(new PartitionAssignment(order, assignment.shares()));
    }
    return join.isOnCpu() || input.repeatsSplitsOn(order.size())
        ? Optional.empty()
        : Optional.of(assignment.renumbered(order));
  }
}
