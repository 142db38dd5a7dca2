package org.xccl.job.launch;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.event.TaskEvent;
import org.xccl.job.event.TaskEventQueue;
import org.xccl.job.metrics.Timeline;
import org.xccl.job.placement.JobLabel;
import org.xccl.job.placement.JobQueue;
import org.xccl.job.placement.Placement;
import org.xccl.job.rank.LaunchedTask;
import org.xccl.job.rank.RankResults;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.DriverEndpoint;
import org.xccl.job.shim.SchedulerEvents;
import scala.Tuple2;

/**
 * On the driver: one attempt at a job, from submitting its tasks to their results.
 *
 * @param name the job's, for the log and the Spark UI
 * @param onPosted gets the bytes that ranks post before they end
 * @param onShares gets how many rows each rank has
 */
public record Attempt(
    String name,
    SparkContext context,
    Placement placement,
    JobConfig config,
    Consumer<byte[]> onPosted,
    Consumer<List<Long>> onShares) {
  /** Users configure and search their logs by this name. */
  private static final Logger LOG = LoggerFactory.getLogger("org.xccl.job.Launch");

  /**
   * Returns each rank's bytes, in rank order.
   *
   * @param task makes the tasks' work from the name of the endpoint that they send events to
   */
  public List<byte[]> run(Function<String, LaunchedTask> task) {
    TaskEventQueue events = new TaskEventQueue(RankResults.limit(context.getConf()));
    try (Timeline timeline = openTimeline();
        JobQueue.Turn turn = JobQueue.awaitBarrierTurn(context);
        SchedulerEvents scheduler = SchedulerEvents.record(context);
        DriverEndpoint endpoint = new DriverEndpoint(context, events::receive)) {
      JavaFutureAction<List<Tuple2<Integer, byte[]>>> job = submit(task.apply(endpoint.name()));
      FailureClassifier failures = new FailureClassifier(context, job, scheduler);
      try {
        new JobMonitor(job, events, failures, event -> publish(event, timeline))
            .awaitEnd(placement.ranks(), config.startTimeout(), turn);
        return job.get().stream().sorted(Comparator.comparing(Tuple2::_1)).map(Tuple2::_2).toList();
      } catch (ExecutionException e) {
        throw failures.ofFailedStage(
            e.getCause() != null ? e.getCause() : e, events.preventStart());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new AttemptFailedException(
            "The job was cancelled, because its thread was interrupted.", e, Retry.NEVER);
      } finally {
        job.cancel(true);
      }
    }
  }

  private @Nullable Timeline openTimeline() {
    return config
        .get(ConfigEntry.TIMELINE)
        .map(folder -> new Timeline(context, config.hadoop(context), folder))
        .orElse(null);
  }

  private JavaFutureAction<List<Tuple2<Integer, byte[]>>> submit(LaunchedTask task) {
    Launcher launcher = new BarrierLauncher(context);
    try {
      return JobLabel.during(
          context,
          name,
          placement.ranks() + " ranks on " + placement.backend(),
          () -> launcher.submit(placement, task));
    } catch (Exception e) { // Scala throws SparkException without declaring it
      throw new AttemptFailedException(
          "The job cannot be submitted: "
              + e.getMessage()
              + (e.getCause() == null ? "" : ": " + e.getCause()),
          e,
          Retry.NEVER);
    }
  }

  /** Passes on an event that is meant for the user or for the job's caller. */
  private void publish(TaskEvent event, @Nullable Timeline timeline) {
    if (event instanceof TaskEvent.RankAssigned ranked && timeline != null) {
      timeline.name(ranked.rank(), ranked.name());
    } else if (event instanceof TaskEvent.Traced traced) {
      requireNonNull(timeline).add(traced.rank(), traced.spans());
    } else if (event instanceof TaskEvent.Started started) {
      onShares.accept(started.shareSizes());
      LOG.info(
          "xccl {}: backend {}, {} ranks, transport {}, {} communicator",
          name,
          placement.backend(),
          placement.ranks(),
          started.transport(),
          started.reused() ? "reused" : "new");
    } else if (event instanceof TaskEvent.Reported report) {
      report.batch().forEach(config.listener());
    } else if (event instanceof TaskEvent.Posted posted) {
      onPosted.accept(posted.bytes());
    }
  }
}
