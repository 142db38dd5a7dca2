package org.xccl.job.launch;

import java.time.Duration;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.xccl.job.placement.JobQueue;
import org.xccl.job.placement.Placement;
import org.xccl.job.placement.RankCount;
import org.xccl.job.placement.Slots;
import org.xccl.job.placement.StartDeadline;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.ClusterState;
import org.xccl.job.shim.Scheduler;

/**
 * On the driver: what an attempt asks a launcher for, and how long it may wait.
 *
 * @param name the job's, for the log and the Spark UI
 */
record SlotRequest(
    String name,
    Placement placement,
    RankCount count,
    Map<String, Long> rowsByExecutor,
    StartDeadline deadline,
    JobQueue.Turn turn) {
  /** The scheduler's state is read under its lock, so not more often than this. */
  static final Duration POLL_TIME = Duration.ofMillis(20);

  SparkContext context() {
    return placement.context();
  }

  Slots slots() {
    return placement.slots();
  }

  Duration turnoverWait() {
    return deadline.fit(Slots.TURNOVER_WAIT, 4);
  }

  void advanceClock(ClusterState state, int ownJob) {
    deadline.advance(turn.isBehindOwnJobs(state, ownJob));
  }

  /** Throws if the deadline has passed. */
  void checkDeadline(ClusterState state, int ownJob) {
    if (deadline.hasPassed()) {
      boolean couldGrow =
          Scheduler.allocatesDynamically(context())
              && slots().total(state) < placement.ranksAtFullSize(state);
      throw new AttemptFailedException(
          "The job did not get %s%d free task slots at once within %s. %s%s Ask for fewer ranks, or allow more time."
              .formatted(
                  count.isFixed() ? "" : "at least ",
                  count.least(),
                  deadline,
                  slots().describeObstacles(state, ownJob),
                  couldGrow ? " The cluster manager has given no more executors." : ""));
    }
  }
}
