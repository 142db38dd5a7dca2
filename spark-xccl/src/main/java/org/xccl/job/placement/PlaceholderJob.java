package org.xccl.job.placement;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.shim.DriverEndpoint;
import org.xccl.job.shim.SchedulerEvents;

/**
 * A Spark job of one idle task, which stands for ours while that waits for executors. Cancelling a
 * job group reaches only the jobs that Spark has at that moment.
 */
final class PlaceholderJob implements AutoCloseable {
  /** How long the task gets to end by itself. A cancelled job would show in the UI as failed. */
  private static final Duration ENDING_TIME = Duration.ofSeconds(2);

  private final SchedulerEvents scheduler;
  private final DriverEndpoint endpoint;
  private final JavaFutureAction<Void> job;
  private volatile boolean finished;
  private boolean failedByItself;

  PlaceholderJob(SparkContext context) {
    scheduler = SchedulerEvents.record(context);
    endpoint = new DriverEndpoint(context, question -> finished);
    job =
        JobLabel.during(
            context,
            "job",
            "waiting for executors",
            () ->
                JavaSparkContext.fromSparkContext(context)
                    .parallelize(List.of(endpoint.name()), 1)
                    .foreachAsync(PlaceholderJob::idle));
  }

  private static void idle(String endpoint) {
    DriverEndpoint.Sender driver = new DriverEndpoint.Sender(endpoint);
    TaskContext task = TaskContext.get();
    Uninterruptibles.until(
        () -> task.isInterrupted() || driver.ask(new byte[0]), Uninterruptibles.FOREVER);
  }

  boolean wasCancelled() {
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

  /** Lets the task end, and so frees its slot. */
  void finish() {
    finished = true;
    Uninterruptibles.until(job::isDone, ENDING_TIME);
  }

  @Override
  public void close() {
    job.cancel(true);
    endpoint.close();
    scheduler.close();
  }
}
