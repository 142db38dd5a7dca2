package org.xccl.job.launch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.ExceptionFailure;
import org.apache.spark.ExecutorLostFailure;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.scheduler.BarrierJobSlotsNumberCheckFailed;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.event.TaskEvent;
import org.xccl.job.placement.StartDeadline;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.Scheduler;
import org.xccl.job.shim.SchedulerEvents;

/** On the driver: finds the first cause of an attempt's failure, and whether a retry could help. */
final class FailureClassifier {
  /** How long to wait for the rank that caused an abort, once another has reported that abort. */
  private static final long CAUSE_NANOS = 300_000_000;

  private static final Duration REASON_TIME = Duration.ofSeconds(2);

  /** How long an executor gets to exit after a fatal error. */
  private static final Duration EXIT_TIME = Duration.ofSeconds(30);

  private final SparkContext context;
  private final Launcher.Launch launch;
  private final SchedulerEvents scheduler;
  private final List<TaskEvent.RankAssigned> ranked = new ArrayList<>();

  /** The first failure of a rank that only saw the communicator being aborted. */
  private TaskEvent.@Nullable Failed secondary;

  private long secondarySince;

  FailureClassifier(SparkContext context, Launcher.Launch launch, SchedulerEvents scheduler) {
    this.context = context;
    this.launch = launch;
    this.scheduler = scheduler;
  }

  /** Notes where a rank runs, to name it if its executor is lost. */
  void add(TaskEvent.RankAssigned task) {
    ranked.add(task);
  }

  /** Throws the failure at once, unless its cause lies with another rank. */
  void add(TaskEvent.Failed failed) {
    if (!failed.secondary()) {
      awaitExit(failed.dyingExecutor());
      throw failed.toException();
    } else if (secondary == null) {
      secondary = failed;
      secondarySince = System.nanoTime();
    }
  }

  /** Throws a secondary failure whose cause has not been reported in time. */
  void throwIfNoCauseCame() {
    if (secondary != null && System.nanoTime() - secondarySince > CAUSE_NANOS) {
      throw secondary.toException();
    }
  }

  /** The next job must not start on an executor that is about to exit. */
  private void awaitExit(String executor) {
    if (!executor.isEmpty() && !context.isLocal()) {
      Uninterruptibles.until(
          () -> context.isStopped() || !Scheduler.executors(context).contains(executor), EXIT_TIME);
    }
  }

  /** For when Spark failed the stage or a rank's task before any rank gave a cause of its own. */
  AttemptFailedException ofFailedStage(boolean beforeAnyFunction) throws InterruptedException {
    // Spark marks a task as failed a moment before it posts the reason.
    Uninterruptibles.until(
        () -> launch.stage().isDone() || scheduler.firstFailure(launch::isRank).isPresent(),
        REASON_TIME);
    Retry afterLoss = beforeAnyFunction ? Retry.FREE : Retry.COUNTED;
    Optional<TaskFailedReason> failure = scheduler.firstFailure(launch::isRank);
    Throwable sparks =
        launch
            .stage()
            .failure()
            .orElseGet(() ->
                new SparkException(
                    failure
                        .map(TaskFailedReason::toErrorString)
                        .orElse("A rank's task was killed.")));
    if (failure.orElse(null) instanceof ExecutorLostFailure loss) {
      return new AttemptFailedException(
          "Lost " + ranksIn(loss.execId()) + ": " + loss.toErrorString(), sparks, afterLoss);
    }
    if (secondary != null && failure.isPresent()) {
      return secondary.toException();
    }
    boolean lost =
        failure.filter(SchedulerEvents::isLoss).isPresent()
            || sparks instanceof BarrierJobSlotsNumberCheckFailed;
    // Spark gives a barrier task's exception only as text.
    Throwable cause =
        failure.orElse(null) instanceof ExceptionFailure thrown && thrown.exception().isDefined()
            ? thrown.exception().get()
            : sparks;
    return new AttemptFailedException(
        "Spark ended the job: " + sparks.getMessage(), cause, lost ? afterLoss : Retry.NEVER);
  }

  private String ranksIn(String executorId) {
    String ranks =
        ranked.stream()
            .filter(task -> task.executor().equals(executorId))
            .map(TaskEvent.RankAssigned::name)
            .collect(Collectors.joining(" and "));
    if (!ranks.isEmpty()) {
      return ranks;
    }
    String executor = "executor " + executorId;
    return launch.places().entrySet().stream()
            .filter(place -> place.getValue().startsWith(executor + ","))
            .map(place -> "task " + place.getKey() + " (" + place.getValue() + ")")
            .findFirst()
            .orElse(executor)
        + " before it had a rank";
  }

  AttemptFailedException ofMissedRendezvous(int tasks, Set<Integer> arrived, StartDeadline limit) {
    Map<Integer, String> places = launch.places();
    return missedRendezvous(
        IntStream.range(0, tasks)
            .filter(task -> !arrived.contains(task))
            .mapToObj(
                task -> "task " + task + " (" + places.getOrDefault(task, "executor unknown") + ")")
            .toList(),
        limit);
  }

  static AttemptFailedException missedRendezvous(List<String> late, StartDeadline limit) {
    return new AttemptFailedException(
        "The tasks did not meet within "
            + limit
            + ". Never reached the rendezvous: "
            + String.join(", ", late)
            + ".");
  }
}
