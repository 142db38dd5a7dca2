package org.xccl.job.input;

import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaRDD;
import org.jspecify.annotations.Nullable;
import org.xccl.job.placement.JobLabel;
import org.xccl.job.placement.JobQueue;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.ScalaBridge;
import org.xccl.job.shim.SchedulerEvents;

/**
 * On the driver: runs the ordinary stages that evaluate a job's input.
 *
 * @param job its name, for the Spark UI
 */
public record StageRunner(SparkContext context, String job) {
  /** Returns each partition's result. It throws if they may come from different evaluations. */
  @SuppressWarnings("try") // the turn only has to be held
  <T> List<long[]> run(JavaRDD<T> rdd, int[] partitions, ScalaBridge.PartitionTask<T> task) {
    try (JobQueue.Turn unused = JobQueue.awaitStageTurn(context);
        SchedulerEvents events = SchedulerEvents.record(context)) {
      ShuffleRerunGuard guard = new ShuffleRerunGuard(rdd.rdd());
      List<long[]> results;
      try {
        results =
            JobLabel.during(
                context, job, "storing the input", () -> ScalaBridge.runJob(rdd, partitions, task));
      } catch (Exception e) { // Scala throws SparkException without declaring it
        AttemptFailedException failure = failure(e, events);
        var ignored = guard.dropIfMixed(events);
        throw failure;
      }
      if (guard.dropIfMixed(events)) {
        throw mixedEvaluations();
      }
      return results;
    }
  }

  static AttemptFailedException mixedEvaluations() {
    return new AttemptFailedException(
        "Part of a shuffle behind the job's input was lost and computed again, so its partitions"
            + " may miss or repeat rows. If this keeps happening, write the input to storage"
            + " first.",
        null,
        Retry.FREE);
  }

  /**
   * For an exception from evaluating the input. Without events, it is never treated as a lost
   * executor.
   */
  public static AttemptFailedException failure(Exception thrown, @Nullable SchedulerEvents events) {
    Throwable cause =
        thrown instanceof SparkException && thrown.getCause() != null ? thrown.getCause() : thrown;
    if (cause instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
    boolean lost =
        events != null
            && thrown.getCause() == null
            && events.lastFailure().filter(SchedulerEvents::isLoss).isPresent();
    return new AttemptFailedException(
        "The job's input could not be computed: " + cause,
        cause,
        lost ? Retry.COUNTED : Retry.NEVER);
  }
}
