package org.xccl.job;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.api.java.JavaFutureAction;

/** On the driver: follows a submitted attempt's events, and enforces its start deadline. */
final class JobMonitor {
  private final JavaFutureAction<?> job;
  private final EventQueue events;
  private final FailureClassifier failures;
  private final Consumer<Event> listener;
  private final Set<Integer> arrived = new HashSet<>();

  JobMonitor(
      JavaFutureAction<?> job,
      EventQueue events,
      FailureClassifier failures,
      Consumer<Event> listener) {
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
      Event event = events.poll(Math.min(500_000 + waited / 100, 5_000_000));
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

  private void handle(Event event) {
    if (event instanceof Event.Arrived task) {
      arrived.add(task.task());
    } else if (event instanceof Event.Seated ranked) {
      failures.add(ranked);
    } else if (event instanceof Event.Failed failed) {
      failures.add(failed);
    }
    listener.accept(event);
  }
}
