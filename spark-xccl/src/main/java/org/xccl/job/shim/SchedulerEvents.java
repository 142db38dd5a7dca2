package org.xccl.job.shim;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongPredicate;
import org.apache.spark.ExecutorLostFailure;
import org.apache.spark.FetchFailed;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.TaskKilled;
import org.apache.spark.TaskResultLost$;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Uninterruptibles;

/**
 * On the driver: what Spark's scheduler does between this object's making and its closing. A failed
 * job's exception gives the reason only as text, so it is taken from the listener bus.
 */
public final class SchedulerEvents implements AutoCloseable {
  /** A local property that marks the stages which this thread submits. */
  static final String MARK = "xccl.recording";

  private static final Duration DELIVERY_LIMIT = Duration.ofSeconds(30);

  /** One listener serves each application, since adding one may start a thread. */
  private static final Map<SparkContext, Listener> LISTENERS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final SparkContext context;
  private final Listener listener;
  private final String mark = UUID.randomUUID().toString();
  private final @Nullable String outerMark;
  private final Set<Integer> ownStages = new HashSet<>();
  private final Map<Integer, Integer> shuffleRuns = new HashMap<>();
  private final Map<Long, TaskFailedReason> failures = new LinkedHashMap<>();
  private volatile @Nullable TaskFailedReason lastFailure;

  private SchedulerEvents(SparkContext context, Listener listener) {
    this.context = context;
    this.listener = listener;
    this.outerMark = context.getLocalProperty(MARK);
  }

  /** Starts recording, for the jobs that this thread is about to submit. */
  public static SchedulerEvents record(SparkContext context) {
    SchedulerEvents events =
        new SchedulerEvents(
            context,
            LISTENERS.computeIfAbsent(
                context,
                unused -> {
                  Listener added = new Listener();
                  context.addSparkListener(added);
                  return added;
                }));
    events.listener.recordings.add(events);
    context.setLocalProperty(MARK, events.mark);
    return events;
  }

  /** Waits until all that has happened so far is recorded, and returns false if it is not. */
  public boolean awaitDelivery() {
    Flush flush = new Flush();
    context.listenerBus().post(flush);
    Uninterruptibles.until(
        () -> flush.delivered.getCount() == 0 || context.isStopped(), DELIVERY_LIMIT);
    return flush.delivered.getCount() == 0;
  }

  /** How often any job has started the map stage of this shuffle. */
  public synchronized int runsOf(int shuffleId) {
    return shuffleRuns.getOrDefault(shuffleId, 0);
  }

  /** Why the first of this thread's tasks to fail did, among those whose ids pass the test. */
  public Optional<TaskFailedReason> firstFailure(LongPredicate tasks) {
    if (!awaitDelivery()) {
      return Optional.empty();
    }
    synchronized (this) {
      return failures.entrySet().stream()
          .filter(failure -> tasks.test(failure.getKey()))
          .map(Map.Entry::getValue)
          .findFirst();
    }
  }

  /** Why the last of them to fail did, which is what makes Spark give up on an ordinary stage. */
  public Optional<TaskFailedReason> lastFailure() {
    return awaitDelivery() ? Optional.ofNullable(lastFailure) : Optional.empty();
  }

  /** Whether a task lost its executor, its input or its result, so that a retry may succeed. */
  public static boolean isLoss(TaskFailedReason reason) {
    return reason instanceof ExecutorLostFailure
        || reason instanceof FetchFailed
        || reason instanceof TaskResultLost$;
  }

  private synchronized void add(SparkListenerStageSubmitted event) {
    if (event.properties() != null && mark.equals(event.properties().getProperty(MARK))) {
      ownStages.add(event.stageInfo().stageId());
    }
    scala.Option<Object> shuffle = event.stageInfo().shuffleDepId();
    if (shuffle.isDefined()) {
      shuffleRuns.merge((Integer) shuffle.get(), 1, Integer::sum);
    }
  }

  private synchronized void add(SparkListenerTaskEnd event) {
    if (ownStages.contains(event.stageId())
        && event.reason() instanceof TaskFailedReason reason
        && !(reason instanceof TaskKilled)) {
      lastFailure = reason;
      failures.put(event.taskInfo().taskId(), reason);
    }
  }

  @Override
  public void close() {
    context.setLocalProperty(MARK, outerMark);
    listener.recordings.remove(this);
  }

  private static final class Flush implements SparkListenerEvent {
    private final CountDownLatch delivered = new CountDownLatch(1);

    @Override
    public boolean logEvent() {
      return false;
    }
  }

  private static final class Listener extends SparkListener {
    private final Set<SchedulerEvents> recordings = ConcurrentHashMap.newKeySet();

    @Override
    public void onStageSubmitted(SparkListenerStageSubmitted event) {
      recordings.forEach(recording -> recording.add(event));
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd event) {
      recordings.forEach(recording -> recording.add(event));
    }

    @Override
    public void onOtherEvent(SparkListenerEvent event) {
      if (event instanceof Flush flush) {
        flush.delivered.countDown();
      }
    }
  }
}
