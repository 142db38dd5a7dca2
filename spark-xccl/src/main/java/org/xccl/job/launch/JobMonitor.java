package org.xccl.job.launch;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.api.java.JavaFutureAction;
import org.xccl.job.event.TaskEvent;
import org.xccl.job.event.TaskEventQueue;
import org.xccl.job.placement.JobQueue;

/** On the driver: follows a submitted attempt's events, and enforces its start deadline. */
final class JobMonitor {
  private final JavaFutureAction<?> job;
  private final TaskEventQueue events;
  private final FailureClassifier failures;
  private final Consumer<TaskEvent> listener;
  private final Set<Integer> arrived = new HashSet<>();

  JobMonitor(
      JavaFutureAction<?> job,
      TaskEventQueue events,
      FailureClassifier failures,
      Consumer<TaskEvent> listener) {
    this.job = job;
    this.events = events;
    this.failures = failures;
    this.listener = listener;
  }

  /**
   * Returns once Spark has ended the job, well or not. It throws earlier if a rank reports a
   * failure, or if the tasks take longer than {@code startTimeout} to get slots or then to meet.
   */
  void awaitEnd(int tasks, Duration startTimeout, JobQueue.Turn turn) throws InterruptedException {
    long waited = 0;
    for (long last = System.nanoTime(); !job.isDone() || !events.isEmpty(); ) {
      // Spark does not signal the job's end here, so this polls, less often as the job goes on.
      TaskEvent event = events.poll(Math.min(500_000 + waited / 100, 5_000_000));
      boolean hadSlots = !arrived.isEmpty();
      if (event != null) {
        handle(event);
      }
      long now = System.nanoTime();
      if (!hadSlots && !arrived.isEmpty()) {
        turn.started();
        waited = 0;
      } else if (hadSlots || !turn.isBehindOwnJobs()) {
        waited += now - last;
      }
      last = now;
      if (arrived.size() < tasks
          && waited > TimeUnit.NANOSECONDS.convert(startTimeout)
          && !job.isDone()) {
        throw failures.ofStartTimeout(tasks, arrived, startTimeout);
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
