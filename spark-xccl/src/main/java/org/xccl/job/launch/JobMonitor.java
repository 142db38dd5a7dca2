package org.xccl.job.launch;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.xccl.job.event.TaskEvent;
import org.xccl.job.event.TaskEventQueue;
import org.xccl.job.placement.StartDeadline;

/** On the driver: follows the events of an attempt that has its slots, until it ends. */
final class JobMonitor {
  private final Launcher.Launch launch;
  private final TaskEventQueue events;
  private final FailureClassifier failures;
  private final Consumer<TaskEvent> listener;
  private final Set<Integer> arrived = new HashSet<>();

  JobMonitor(
      Launcher.Launch launch,
      TaskEventQueue events,
      FailureClassifier failures,
      Consumer<TaskEvent> listener) {
    this.launch = launch;
    this.events = events;
    this.failures = failures;
    this.listener = listener;
  }

  /**
   * Returns each rank's bytes, in rank order. It throws if a rank or the stage fails, or if the
   * tasks take longer than {@code startTimeout} to meet.
   */
  List<byte[]> awaitResults(int ranks, Duration startTimeout) throws InterruptedException {
    RankStage stage = launch.stage();
    StartDeadline meeting = new StartDeadline(startTimeout);
    long start = System.nanoTime();
    while (true) {
      // Read first, since a task's events reach the queue before its end reaches Spark.
      boolean isOver = stage.hasResultsOf(ranks) || stage.isDone() || launch.hasLostTask();
      // Spark does not signal the job's end here, so this polls, less often as the job goes on.
      long pollNanos = Math.min(500_000 + (System.nanoTime() - start) / 100, 5_000_000);
      TaskEvent event = events.poll(isOver ? 0 : pollNanos);
      if (event != null) {
        handle(event);
      } else if (isOver && stage.hasResultsOf(ranks)) {
        return stage.results();
      } else if (isOver) {
        throw failures.ofFailedStage(events.preventStart());
      }
      meeting.advance(false);
      if (arrived.size() < ranks && meeting.hasPassed() && !isOver && events.isEmpty()) {
        throw failures.ofMissedRendezvous(ranks, arrived, meeting);
      }
      failures.throwIfNoCauseCame();
    }
  }

  private void handle(TaskEvent event) {
    if (event instanceof TaskEvent.Arrived task) {
      arrived.add(task.task());
    } else if (event instanceof TaskEvent.RankAssigned ranked) {
      failures.add(ranked);
    } else if (event instanceof TaskEvent.Failed failed) {
      failures.add(failed);
    }
    listener.accept(event);
  }
}
