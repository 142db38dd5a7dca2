package org.xccl.job.launch;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.event.TaskEvent;
import org.xccl.job.event.TaskEventQueue;
import org.xccl.job.metrics.Timeline;
import org.xccl.job.placement.JobQueue;
import org.xccl.job.placement.Placement;
import org.xccl.job.placement.RankCount;
import org.xccl.job.placement.StartDeadline;
import org.xccl.job.rank.LaunchedTask;
import org.xccl.job.rank.RankResults;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.DriverEndpoint;
import org.xccl.job.shim.Scheduler;
import org.xccl.job.shim.SchedulerEvents;

/** On the driver: one attempt at a job, from submitting its tasks to their results. */
public final class Attempt {
  /** Users configure and search their logs by this name. */
  private static final Logger LOG = LoggerFactory.getLogger("org.xccl.job.Launch");

  /** Makes what each task runs. */
  public interface TaskFactory {
    /**
     * Is called for each stage that is submitted.
     *
     * @param endpoint the name of the endpoint that the tasks send events to
     */
    LaunchedTask create(String endpoint, int mostRanks);
  }

  private final String name;
  private final SparkContext context;
  private final Placement placement;
  private final JobConfig config;
  private final Consumer<byte[]> onPosted;
  private final Consumer<List<Long>> onShares;
  private int ranks;
  private int wantedRanks;

  /**
   * Takes the job's name, for the log and the Spark UI.
   *
   * @param onPosted gets the bytes that ranks post before they end
   * @param onShares gets how many rows each rank has
   */
  public Attempt(
      String name,
      Placement placement,
      JobConfig config,
      Consumer<byte[]> onPosted,
      Consumer<List<Long>> onShares) {
    this.name = name;
    this.context = placement.context();
    this.placement = placement;
    this.config = config;
    this.onPosted = onPosted;
    this.onShares = onShares;
  }

  /** Returns each rank's bytes, in rank order. */
  public List<byte[]> run(
      RankCount count,
      Map<String, Long> rowsByExecutor,
      StartDeadline deadline,
      TaskFactory tasks) {
    try (Timeline timeline = openTimeline();
        JobQueue.Turn turn = JobQueue.awaitRanksTurn(context, count.least(), deadline)) {
      SlotRequest request = new SlotRequest(name, placement, count, rowsByExecutor, deadline, turn);
      Launcher launcher =
          Scheduler.allocatesDynamically(context)
              ? new RollCallLauncher(request)
              : new BarrierLauncher(request);
      Optional<List<byte[]>> results;
      do {
        results = runStage(launcher, tasks, turn, timeline);
      } while (results.isEmpty());
      return results.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AttemptFailedException(
          "The job was cancelled, because its thread was interrupted.", e, Retry.NEVER);
    }
  }

  /** How many ranks got slots; 0 if none did. */
  int ranks() {
    return ranks;
  }

  /**
   * Empty if the stage was withdrawn. Each has its own endpoint, so a withdrawn one cannot start.
   */
  private Optional<List<byte[]>> runStage(
      Launcher launcher, TaskFactory tasks, JobQueue.Turn turn, @Nullable Timeline timeline)
      throws InterruptedException {
    TaskEventQueue events = new TaskEventQueue(RankResults.limit(context.getConf()));
    try (SchedulerEvents scheduler = SchedulerEvents.record(context);
        DriverEndpoint endpoint = new DriverEndpoint(context, events::receive);
        Launcher.Launch launch = launcher.submit(most -> tasks.create(endpoint.name(), most))) {
      OptionalInt started = launch.awaitSlots(() -> !events.isEmpty());
      if (started.isEmpty()) {
        return Optional.empty();
      }
      ranks = started.getAsInt();
      wantedRanks = launch.wantedRanks();
      turn.started();
      events.allowStart();
      FailureClassifier failures = new FailureClassifier(context, launch, scheduler);
      return Optional.of(
          new JobMonitor(launch, events, failures, event -> publish(event, timeline))
              .awaitResults(ranks, config.startTimeout()));
    } finally {
      var unused = events.preventStart();
    }
  }

  private @Nullable Timeline openTimeline() {
    return config
        .get(ConfigEntry.TIMELINE)
        .map(folder -> new Timeline(context, config.hadoop(context), folder))
        .orElse(null);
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
          "xccl {}: backend {}, {} ranks, transport {}, {} communicator{}",
          name,
          placement.backend(),
          ranks,
          started.transport(),
          started.reused() ? "reused" : "new",
          ranks < wantedRanks
              ? "; started with the slots that were free, short of " + wantedRanks + " ranks"
              : "");
    } else if (event instanceof TaskEvent.Reported report) {
      report.batch().forEach(config.listener());
    } else if (event instanceof TaskEvent.Posted posted) {
      onPosted.accept(posted.bytes());
    }
  }
}
