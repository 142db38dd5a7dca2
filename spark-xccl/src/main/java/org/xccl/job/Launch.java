package org.xccl.job;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.ExecutorLostFailure;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;
import org.apache.spark.scheduler.BarrierJobSlotsNumberCheckFailed;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.job.internals.FastAllGather;
import org.xccl.job.internals.Mailbox;
import org.xccl.job.internals.ScalaBridge;
import org.xccl.job.internals.Scheduler;
import org.xccl.job.internals.SchedulerEvents;
import org.xccl.mesh.Durations;
import org.xccl.mesh.Waits;
import scala.Tuple2;

/**
 * On the driver: submits one barrier stage, watches it start and run, and finds a failure's cause.
 */
final class Launch {
  private static final Logger LOG = LoggerFactory.getLogger(Launch.class);

  /** How long a failure that is only an effect waits for its cause to be reported. */
  private static final long CAUSE_NANOS = 300_000_000;

  /** How long an executor gets to exit after a fatal error. */
  private static final Duration EXIT_TIME = Duration.ofSeconds(30);

  private final String name;
  private final SparkContext context;
  private final Placement placement;
  private final Settings settings;
  private final Consumer<byte[]> onPosted;
  private final Consumer<List<Long>> onShares;
  private final EventQueue events;
  private final Set<Integer> arrived = new HashSet<>();
  private final List<Event.Seated> seats = new ArrayList<>();
  private Event.@Nullable Failed effect;
  private long effectSince;
  private @Nullable Timeline timeline;

  Launch(
      String name,
      SparkContext context,
      Placement placement,
      Settings settings,
      Consumer<byte[]> onPosted,
      Consumer<List<Long>> onShares) {
    this.onPosted = onPosted;
    this.onShares = onShares;
    this.name = name;
    this.context = context;
    this.placement = placement;
    this.settings = settings;
    this.events = new EventQueue(Results.limit(context.getConf()));
  }

  /** Returns each rank's bytes, in rank order. */
  @SuppressWarnings("try") // the timeline is used through its field
  List<byte[]> run(Function<String, Function0<Tuple2<Integer, byte[]>>> task) {
    if (context.isLocal()) {
      FastAllGather.makeTimerDaemon();
    }
    timeline =
        settings
            .get(Setting.TIMELINE)
            .map(folder -> new Timeline(context, settings.hadoop(context), folder))
            .orElse(null);
    try (Timeline unused = timeline;
        JobQueue.Turn turn = JobQueue.awaitBarrierTurn(context);
        SchedulerEvents scheduler = SchedulerEvents.record(context);
        Mailbox mailbox = new Mailbox(context, events::receive)) {
      JavaFutureAction<List<Tuple2<Integer, byte[]>>> job = submit(task.apply(mailbox.name()));
      try {
        watch(job, turn);
        return job.get().stream().sorted(Comparator.comparing(Tuple2::_1)).map(Tuple2::_2).toList();
      } catch (ExecutionException e) {
        throw explain(job, scheduler, e.getCause() != null ? e.getCause() : e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new XcclJobException(
            "The job was cancelled, because its thread was interrupted.",
            e,
            XcclJobException.Outlook.HOPELESS);
      } finally {
        job.cancel(true);
      }
    }
  }

  private JavaFutureAction<List<Tuple2<Integer, byte[]>>> submit(
      Function0<Tuple2<Integer, byte[]>> task) {
    try {
      JavaRDD<Tuple2<Integer, byte[]>> stage =
          ScalaBridge.barrierStage(
              JavaSparkContext.fromSparkContext(context), placement.ranks(), task);
      return JobLabel.during(
          context,
          name,
          placement.ranks() + " ranks on " + placement.backend(),
          () ->
              (placement.profile() == null ? stage : stage.withResources(placement.profile()))
                  .collectAsync());
    } catch (Exception e) { // Scala throws SparkException without declaring it
      throw new XcclJobException(
          "The job cannot be submitted: "
              + e.getMessage()
              + (e.getCause() == null ? "" : ": " + e.getCause()),
          e,
          XcclJobException.Outlook.HOPELESS);
    }
  }

  private void watch(JavaFutureAction<?> job, JobQueue.Turn turn) throws InterruptedException {
    long starting = 0;
    for (long last = System.nanoTime(); !job.isDone() || !events.isEmpty(); ) {
      Event event = events.poll(Math.min(500_000 + starting / 100, 5_000_000));
      boolean wasQueued = arrived.isEmpty();
      if (event != null) {
        handle(event);
      }
      long now = System.nanoTime();
      if (wasQueued && !arrived.isEmpty()) {
        turn.started();
        starting = 0; // meeting has the whole deadline to itself
      } else if (!wasQueued || !turn.isBehindOwnJobs()) {
        starting += now - last;
      }
      last = now;
      if (arrived.size() < placement.ranks()
          && starting > TimeUnit.NANOSECONDS.convert(settings.startTimeout())
          && !job.isDone()) {
        throw neverStarted(job);
      }
      if (effect != null && now - effectSince > CAUSE_NANOS) {
        throw effect.toException();
      }
    }
  }

  private void handle(Event event) {
    if (event instanceof Event.Arrived task) {
      arrived.add(task.task());
    } else if (event instanceof Event.Seated seat) {
      seats.add(seat);
      if (timeline != null) {
        timeline.name(seat.rank(), seat.name());
      }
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
    } else if (event instanceof Event.Failed failed) {
      if (!failed.secondhand()) {
        awaitExit(failed.dyingExecutor());
        throw failed.toException();
      } else if (effect == null) {
        effect = failed;
        effectSince = System.nanoTime();
      }
    }
  }

  /** The next job must not start on an executor that is about to exit. */
  private void awaitExit(String executor) {
    if (!executor.isEmpty() && !context.isLocal()) {
      Waits.until(
          () -> context.isStopped() || !Scheduler.executors(context).contains(executor), EXIT_TIME);
    }
  }

  /** Spark failed the stage before any rank gave a cause of its own. */
  private XcclJobException explain(
      JavaFutureAction<?> job, SchedulerEvents scheduler, Throwable sparks) {
    XcclJobException.Outlook afterLoss =
        events.preventStart()
            ? XcclJobException.Outlook.NOT_STARTED
            : XcclJobException.Outlook.LOST;
    Optional<TaskFailedReason> failure = scheduler.firstFailure();
    if (failure.orElse(null) instanceof ExecutorLostFailure loss) {
      return new XcclJobException(
          "Lost " + ranksIn(job, loss.execId()) + ": " + loss.toErrorString(), sparks, afterLoss);
    }
    if (effect != null && failure.isPresent()) {
      return effect.toException();
    }
    boolean lost =
        failure.filter(SchedulerEvents::isLoss).isPresent()
            || sparks instanceof BarrierJobSlotsNumberCheckFailed;
    return new XcclJobException(
        "Spark ended the job: " + sparks.getMessage(),
        sparks,
        lost ? afterLoss : XcclJobException.Outlook.HOPELESS);
  }

  private String ranksIn(JavaFutureAction<?> job, String executorId) {
    String ranks =
        seats.stream()
            .filter(seat -> seat.executor().equals(executorId))
            .map(Event.Seated::name)
            .collect(joining(" and "));
    if (!ranks.isEmpty()) {
      return ranks;
    }
    String executor = "executor " + executorId;
    return places(job).entrySet().stream()
            .filter(place -> place.getValue().startsWith(executor + ","))
            .map(place -> "task " + place.getKey() + " (" + place.getValue() + ")")
            .findFirst()
            .orElse(executor)
        + " before it had a rank";
  }

  private Map<Integer, String> places(JavaFutureAction<?> job) {
    var info =
        JavaSparkContext.fromSparkContext(context).statusTracker().getJobInfo(job.jobIds().get(0));
    return info == null ? Map.of() : Scheduler.placesOf(context, info.stageIds()[0]);
  }

  private XcclJobException neverStarted(JavaFutureAction<?> job) {
    Map<Integer, String> places = places(job);
    String within =
        " within "
            + Setting.START_TIMEOUT.key()
            + " ("
            + Durations.spell(settings.startTimeout())
            + ")";
    if (places.isEmpty() && arrived.isEmpty()) {
      int[] others = JavaSparkContext.fromSparkContext(context).statusTracker().getActiveJobIds();
      return new XcclJobException(
          "The job did not get "
              + placement.ranks()
              + " free task slots at once"
              + within
              + ". Other jobs are using them (Spark jobs "
              + Arrays.stream(others)
                  .filter(id -> !job.jobIds().contains(id))
                  .sorted()
                  .boxed()
                  .toList()
              + "). Pause those, or ask for fewer ranks.");
    }
    String late =
        IntStream.range(0, placement.ranks())
            .filter(task -> !arrived.contains(task))
            .mapToObj(
                task -> "task " + task + " (" + places.getOrDefault(task, "executor unknown") + ")")
            .collect(joining(", "));
    return new XcclJobException(
        "The tasks did not meet" + within + ". Never reached the rendezvous: " + late + ".");
  }
}
