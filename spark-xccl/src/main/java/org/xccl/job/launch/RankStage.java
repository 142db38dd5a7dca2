package org.xccl.job.launch;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.spark.api.java.JavaRDD;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.placement.JobLabel;
import org.xccl.job.placement.Placement;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.SubmittedStage;
import scala.Tuple2;

/** On the driver: the Spark job whose tasks are an attempt's ranks, and what they have returned. */
final class RankStage {
  /**
   * How long tasks that are no ranks get to end. A cancelled job would show in the UI as failed.
   */
  private static final Duration ENDING_TIME = Duration.ofSeconds(2);

  private final SubmittedStage<Tuple2<Integer, byte[]>> stage;

  /** The tasks that are no ranks return null. */
  RankStage(String name, Placement placement, int ranks, JavaRDD<Tuple2<Integer, byte[]>> tasks) {
    JavaRDD<Tuple2<Integer, byte[]>> placed =
        placement.profile() == null ? tasks : tasks.withResources(placement.profile());
    try {
      stage =
          JobLabel.during(
              placement.context(),
              name,
              ranks + " ranks on " + placement.backend(),
              () -> new SubmittedStage<>(placed));
    } catch (Exception e) { // Scala throws SparkException without declaring it
      throw unsubmittable(e);
    }
  }

  static AttemptFailedException unsubmittable(Exception e) {
    return new AttemptFailedException(
        "The job cannot be submitted: "
            + e.getMessage()
            + (e.getCause() == null ? "" : ": " + e.getCause()),
        e,
        Retry.NEVER);
  }

  int jobId() {
    return stage.jobId();
  }

  /** Whether Spark has ended the job, well or not. */
  boolean isDone() {
    return stage.job().isDone();
  }

  boolean hasResultsOf(int ranks) {
    return stage.values().size() == ranks;
  }

  /** Each rank's bytes, in rank order. */
  List<byte[]> results() {
    Uninterruptibles.until(this::isDone, ENDING_TIME);
    return stage.values().stream()
        .sorted(Comparator.comparing(Tuple2::_1))
        .map(Tuple2::_2)
        .toList();
  }

  /** Why Spark failed the job, if it has. */
  Optional<Throwable> failure() throws InterruptedException {
    try {
      if (isDone()) {
        stage.job().get();
      }
      return Optional.empty();
    } catch (ExecutionException e) {
      return Optional.of(e.getCause() != null ? e.getCause() : e);
    }
  }

  void cancel() {
    stage.job().cancel(true);
  }
}
