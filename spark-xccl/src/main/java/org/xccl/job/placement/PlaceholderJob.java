package org.xccl.job.placement;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.VoidFunction;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.DriverEndpoint;
import org.xccl.job.shim.Scheduler;
import org.xccl.job.shim.SchedulerEvents;

/**
 * Waits on the driver with a Spark job of one task, which stands for ours meanwhile. Cancelling a
 * job group reaches only the jobs that Spark has at that moment.
 */
final class PlaceholderJob implements AutoCloseable {
  /** How long the task gets to end by itself. A cancelled job would show in the UI as failed. */
  private static final Duration ENDING_TIME = Duration.ofSeconds(2);

  private static final long POLL_NANOS = 10_000_000;

  private final SchedulerEvents scheduler;
  private final JavaFutureAction<Void> job;
  private boolean failedByItself;

  private PlaceholderJob(SparkContext context, String reason, VoidFunction<Integer> task) {
    scheduler = SchedulerEvents.record(context);
    job =
        JobLabel.during(
            context,
            "job",
            "waiting for " + reason,
            () ->
                JavaSparkContext.fromSparkContext(context)
                    .parallelize(List.of(0), 1)
                    .foreachAsync(task));
  }

  /** Returns once the wait is over. The task idles in a slot until then, if it gets one. */
  static void awaitExecutors(SparkContext context, BooleanSupplier isOver) {
    if (isOver.getAsBoolean()) {
      return;
    }
    AtomicBoolean finished = new AtomicBoolean();
    try (DriverEndpoint endpoint = DriverEndpoint.answering(context, question -> finished.get());
        PlaceholderJob placeholder =
            new PlaceholderJob(context, "executors", idleUntilTold(endpoint.name()))) {
      try {
        placeholder.await(context, "executors", isOver);
        finished.set(true);
        Uninterruptibles.until(
            () -> placeholder.hasEnded() || Scheduler.executors(context).isEmpty(), ENDING_TIME);
      } finally {
        placeholder.job.cancel(true);
      }
    }
  }

  /**
   * Returns once the wait is over. The task must not keep a slot from the jobs that are waited for,
   * so it ends at once, and stands for ours only while no slot is free.
   */
  static void awaitEarlierJobs(
      SparkContext context, BooleanSupplier isOver, BooleanSupplier isSlotFree) {
    while (!Uninterruptibles.until(isOver, Duration.ofMillis(100))) {
      checkRunning(context, "earlier jobs", false);
      if (!isSlotFree.getAsBoolean()) {
        try (PlaceholderJob placeholder = new PlaceholderJob(context, "earlier jobs", row -> {})) {
          placeholder.await(
              context, "earlier jobs", () -> placeholder.hasEnded() || isOver.getAsBoolean());
        }
      }
    }
  }

  private static VoidFunction<Integer> idleUntilTold(String endpoint) {
    return row -> {
      DriverEndpoint.Sender driver = new DriverEndpoint.Sender(endpoint);
      TaskContext task = TaskContext.get();
      Uninterruptibles.until(
          () -> task.isInterrupted() || driver.ask(new byte[0]), Uninterruptibles.FOREVER);
    };
  }

  private void await(SparkContext context, String reason, BooleanSupplier isOver) {
    while (!isOver.getAsBoolean()) {
      checkRunning(context, reason, wasCancelled());
      LockSupport.parkNanos(POLL_NANOS);
    }
    checkRunning(context, reason, wasCancelled());
  }

  private static void checkRunning(SparkContext context, String reason, boolean cancelled) {
    if (cancelled || context.isStopped() || Thread.currentThread().isInterrupted()) {
      throw new AttemptFailedException("The job was cancelled while it waited for " + reason + ".");
    }
  }

  private boolean hasEnded() {
    return job.isDone();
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
    scheduler.close();
  }
}
