package org.xccl.job;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.job.internals.FastAllGather;
import org.xccl.job.internals.Mailbox;
import org.xccl.job.internals.ScalaBridge;
import org.xccl.job.internals.Scheduler;
import org.xccl.mesh.Durations;
import scala.Tuple2;

/**
 * On the driver: submits one barrier stage, watches it start and run, and finds a failure's cause.
 */
final class Launch {
  private static final Logger LOG = LoggerFactory.getLogger(Launch.class);

  /** How long a failure that is only an effect waits for its cause to be reported. */
  private static final long CAUSE_NANOS = 300_000_000;

  /** Launches whose tasks hold slots. Time spent queued behind them is not counted as starting. */
  private static final AtomicInteger RUNNING = new AtomicInteger();

  private final String name;
  private final SparkContext context;
  private final Placement placement;
  private final Settings settings;
  private final Consumer<byte[]> onPosted;
  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
  private final AtomicLong resultBytes = new AtomicLong();
  private final long resultLimit;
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
      Consumer<byte[]> onPosted) {
    this.onPosted = onPosted;
    this.name = name;
    this.context = context;
    this.placement = placement;
    this.settings = settings;
    this.resultLimit = Results.limit(context.getConf());
  }

  /** Returns each rank's bytes, in rank order. */
  @SuppressWarnings("try") // the timeline is used through its field
  List<byte[]> run(Function<String, Function0<Tuple2<Integer, byte[]>>> task) {
    if (context.isLocal()) {
      FastAllGather.makeTimerDaemon();
    }
    timeline =
        settings.get(Setting.TIMELINE).map(folder -> new Timeline(context, folder)).orElse(null);
    try (Timeline unused = timeline;
        Mailbox mailbox = new Mailbox(context, this::receive)) {
      JavaFutureAction<List<Tuple2<Integer, byte[]>>> job = submit(task.apply(mailbox.name()));
      try {
        watch(job);
        return job.get().stream().sorted(Comparator.comparing(Tuple2::_1)).map(Tuple2::_2).toList();
      } catch (ExecutionException e) {
        throw explain(job, e.getCause() != null ? e.getCause() : e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new XcclJobException(
            "The job was cancelled, because its thread was interrupted.",
            e,
            XcclJobException.Outlook.HOPELESS);
      } finally {
        job.cancel(true);
        if (!arrived.isEmpty()) {
          RUNNING.decrementAndGet();
        }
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

  /** Runs on Spark's RPC threads. */
  private boolean receive(byte[] message) {
    Event event = Event.fromBytes(message);
    return event instanceof Event.Sending sending
        ? resultBytes.addAndGet(sending.bytes()) <= resultLimit
        : events.add(event);
  }

  private void watch(JavaFutureAction<?> job) throws InterruptedException {
    long starting = 0;
    for (long last = System.nanoTime(); !job.isDone() || !events.isEmpty(); ) {
      Event event =
          events.poll(Math.min(500_000 + starting / 100, 5_000_000), TimeUnit.NANOSECONDS);
      boolean wasQueued = arrived.isEmpty();
      if (event != null) {
        handle(event);
      }
      long now = System.nanoTime();
      starting = wasQueued && (RUNNING.get() > 0 || !arrived.isEmpty()) ? 0 : starting + now - last;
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
      if (arrived.isEmpty()) {
        RUNNING.incrementAndGet();
      }
      arrived.add(task.task());
    } else if (event instanceof Event.Seated seat) {
      seats.add(seat);
      if (timeline != null) {
        timeline.name(seat.rank(), seat.name());
      }
    } else if (event instanceof Event.Traced traced) {
      requireNonNull(timeline).add(traced.rank(), traced.spans());
    } else if (event instanceof Event.Joined joined) {
      LOG.info(
          "xccl {}: backend {}, {} ranks, transport {}, {} communicator",
          name,
          placement.backend(),
          placement.ranks(),
          joined.transport(),
          joined.reused() ? "reused" : "new");
    } else if (event instanceof Event.Reported report) {
      settings.listener().accept(report.progress());
    } else if (event instanceof Event.Posted posted) {
      onPosted.accept(posted.bytes());
    } else if (event instanceof Event.Failed failed) {
      if (!failed.secondhand()) {
        throw failed.toException();
      } else if (effect == null) {
        effect = failed;
        effectSince = System.nanoTime();
      }
    }
  }

  /** Spark failed the stage before any rank gave a cause of its own. */
  private XcclJobException explain(JavaFutureAction<?> job, Throwable sparks) {
    String text = String.valueOf(sparks.getMessage());
    Matcher loss = Pattern.compile("ExecutorLostFailure \\(executor (\\S+) .*").matcher(text);
    if (loss.find()) {
      String who =
          seats.stream()
              .filter(seat -> seat.executor().equals(loss.group(1)))
              .map(Event.Seated::name)
              .collect(joining(" and "));
      if (who.isEmpty()) {
        String executor = "executor " + loss.group(1);
        who =
            places(job).entrySet().stream()
                    .filter(place -> place.getValue().startsWith(executor + ","))
                    .map(place -> "task " + place.getKey() + " (" + place.getValue() + ")")
                    .findFirst()
                    .orElse(executor)
                + " before it had a rank";
      }
      return new XcclJobException(
          "Lost " + who + ": " + loss.group(), sparks, XcclJobException.Outlook.LOST);
    }
    if (effect != null && !text.contains("cancelled")) {
      return effect.toException();
    }
    boolean lost =
        text.contains("TaskResultLost") || text.contains("BarrierJobSlotsNumberCheckFailed");
    return new XcclJobException(
        "Spark ended the job: " + text,
        sparks,
        lost ? XcclJobException.Outlook.LOST : XcclJobException.Outlook.HOPELESS);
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
