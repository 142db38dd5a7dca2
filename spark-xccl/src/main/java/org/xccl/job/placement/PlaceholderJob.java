package org.xccl.job.placement;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.ClusterState;
import org.xccl.job.shim.DriverEndpoint;
import org.xccl.job.shim.SchedulerEvents;

/**
 * Waits on the driver with a Spark job of one idle task, which stands for ours meanwhile.
 * Cancelling a job group reaches only the jobs that Spark has at that moment.
 */
public final class PlaceholderJob implements AutoCloseable {
  /** How long the task gets to end by itself. A cancelled job would show in the UI as failed. */
  private static final Duration ENDING_TIME = Duration.ofSeconds(2);

  /** How long a slot is left to others before a placeholder takes it. */
  private static final Duration PAUSE = Duration.ofMillis(100);

  /** The longest that a placeholder keeps a slot which an earlier job may be waiting for. */
  private static final Duration LONGEST_HOLD = Duration.ofMillis(500);

  private static final long POLL_NANOS = 10_000_000;
  private static final String STEP = "waiting for ";

  private final SparkContext context;
  private final String reason;
  private final SchedulerEvents scheduler;
  private final DriverEndpoint endpoint;
  private final JavaFutureAction<Void> job;
  private volatile boolean released;
  private boolean failedByItself;

  private PlaceholderJob(SparkContext context, String reason) {
    checkRunning(context, reason, false);
    this.context = context;
    this.reason = reason;
    scheduler = SchedulerEvents.record(context);
    endpoint = DriverEndpoint.answering(context, question -> released);
    job =
        JobLabel.during(
            context,
            "job",
            STEP + reason,
            () ->
                JavaSparkContext.fromSparkContext(context)
                    .parallelize(List.of(endpoint.name()), 1)
                    .foreachAsync(PlaceholderJob::idle));
  }

  public static boolean isPlaceholder(ClusterState.Task task) {
    return task.isOurs() && task.description().contains("xccl job: " + STEP);
  }

  /** Returns once the wait is over. */
  static void awaitExecutors(SparkContext context, BooleanSupplier isOver) {
    if (!isOver.getAsBoolean()) {
      try (PlaceholderJob placeholder = new PlaceholderJob(context, "executors")) {
        try {
          placeholder.await(isOver);
          placeholder.end();
          Uninterruptibles.until(placeholder.job::isDone, ENDING_TIME);
        } finally {
          placeholder.job.cancel(true);
        }
      }
    }
  }

  /**
   * Returns once the wait is over. Whenever another task ends, and twice a second, the placeholder
   * gives up its slot for a moment, since a job that waits may then lack only that one.
   */
  public static void awaitSlots(SparkContext context, BooleanSupplier isOver) {
    while (!Uninterruptibles.until(isOver, PAUSE)) {
      Set<Long> before = otherTasks(context);
      long start = System.nanoTime();
      try (PlaceholderJob placeholder = new PlaceholderJob(context, "slots")) {
        placeholder.await(() -> {
          placeholder.released |=
              System.nanoTime() - start > LONGEST_HOLD.toNanos()
                  || !otherTasks(context).containsAll(before);
          return (placeholder.released && placeholder.job.isDone()) || isOver.getAsBoolean();
        });
        placeholder.end();
      }
    }
  }

  private static Set<Long> otherTasks(SparkContext context) {
    return ClusterState.of(context)
        .tasks()
        .filter(task -> !isPlaceholder(task))
        .map(ClusterState.Task::id)
        .collect(Collectors.toSet());
  }

  private static void idle(String endpoint) {
    TaskContext task = TaskContext.get();
    try {
      DriverEndpoint.Sender driver = new DriverEndpoint.Sender(endpoint);
      Uninterruptibles.until(
          () -> task.isInterrupted() || driver.ask(new byte[0]), Uninterruptibles.FOREVER);
    } catch (Exception ignored) {
      // The wait is over, and the driver has closed the endpoint.
    }
  }

  private void await(BooleanSupplier isOver) {
    while (!isOver.getAsBoolean()) {
      checkRunning(context, reason, wasCancelled());
      LockSupport.parkNanos(POLL_NANOS);
    }
  }

  /** Frees the task's slot. A task that has none yet ends as soon as it starts. */
  private void end() {
    released = true;
    int id = job.jobIds().get(0);
    boolean isRunning = ClusterState.of(context).tasks().anyMatch(task -> task.job() == id);
    // Spark cancels a group's jobs one by one, and the first may have been what ended this wait.
    Uninterruptibles.until(job::isDone, isRunning ? ENDING_TIME : PAUSE);
    checkRunning(context, reason, wasCancelled());
  }

  private static void checkRunning(SparkContext context, String reason, boolean cancelled) {
    if (cancelled || context.isStopped() || Thread.currentThread().isInterrupted()) {
      throw new AttemptFailedException("The job was cancelled while it waited for " + reason + ".");
    }
  }

  private boolean wasCancelled() {
    if (!job.isDone() || failedByItself) {
      return false;
    }
    try {
      job.get();
      return false;
    } catch (ExecutionException e) {
      failedByItself = scheduler.lastFailure().isPresent();
      return !failedByItself;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return true;
    }
  }

  @Override
  public void close() {
    endpoint.close();
    scheduler.close();
  }
}
