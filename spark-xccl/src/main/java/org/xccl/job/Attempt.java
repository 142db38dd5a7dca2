package org.xccl.job;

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
import org.xccl.job.internals.Mailbox;
import org.xccl.job.internals.SchedulerEvents;
import scala.Tuple2;

/**
 * On the driver: one attempt at a job, from submitting its tasks to their results.
 *
 * @param name the job's, for the log and the Spark UI
 * @param onPosted gets the bytes that ranks post before they end
 * @param onShares gets how many rows each rank has
 */
record Attempt(
    String name,
    SparkContext context,
    Placement placement,
    Settings settings,
    Consumer<byte[]> onPosted,
    Consumer<List<Long>> onShares) {
  /** Users configure and search their logs by this name. */
  private static final Logger LOG = LoggerFactory.getLogger("org.xccl.job.Launch");

  /**
   * Returns each rank's bytes, in rank order.
   *
   * @param task makes the tasks' work from the name of the endpoint that they send events to
   */
  List<byte[]> run(Function<String, LaunchedTask> task) {
    EventQueue events = new EventQueue(Results.limit(context.getConf()));
    try (Timeline timeline = openTimeline();
        JobQueue.Turn turn = JobQueue.awaitBarrierTurn(context);
        SchedulerEvents scheduler = SchedulerEvents.record(context);
        Mailbox mailbox = new Mailbox(context, events::receive)) {
      JavaFutureAction<List<Tuple2<Integer, byte[]>>> job = submit(task.apply(mailbox.name()));
      FailureClassifier failures = new FailureClassifier(context, job, scheduler);
      try {
        new JobMonitor(job, events, failures, event -> publish(event, timeline))
            .awaitEnd(placement.ranks(), settings.startTimeout(), turn);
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
    return settings
        .get(Setting.TIMELINE)
        .map(folder -> new Timeline(context, settings.hadoop(context), folder))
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
  private void publish(Event event, @Nullable Timeline timeline) {
    if (event instanceof Event.Seated ranked && timeline != null) {
      timeline.name(ranked.rank(), ranked.name());
    } else if (event instanceof Event.Traced traced) {
      requireNonNull(timeline).add(traced.rank(), traced.spans());
    } else if (event instanceof Event.Started started) {
      onShares.accept(started.shareSizes());
      LOG.info(
          "xccl {}: backend {}, {} ranks, transport {}, {} communicator",
          name,
          placement.backend(),
          placement.ranks(),
          started.transport(),
          started.reused() ? "reused" : "new");
    } else if (event instanceof Event.Reported report) {
      report.batch().forEach(settings.listener());
    } else if (event instanceof Event.Posted posted) {
      onPosted.accept(posted.bytes());
    }
  }
}
