package org.xccl.job.placement;

import java.util.function.BooleanSupplier;
import org.apache.spark.SparkContext;
import org.xccl.job.config.JobConfig;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.ClusterState;
import org.xccl.job.shim.Scheduler;

/** On the driver: waits for executors to register, and refuses a job that they can never hold. */
public final class ExecutorWait {
  private ExecutorWait() {}

  /** Waits for the executors of a cluster of fixed size. It throws if the job can never fit. */
  public static Placement place(
      SparkContext context, JobConfig config, RankCount count, StartDeadline deadline) {
    boolean dynamic = Scheduler.allocatesDynamically(context);
    ExecutorWatcher cluster = new ExecutorWatcher(context);
    if ((!dynamic || !cluster.knowsExecutorSize())
        && !await(context, () -> cluster.executors() > 0, deadline)) {
      throw new AttemptFailedException("No executor registered within " + deadline + ".");
    }
    Placement placement = Placement.of(context, config, count, dynamic);
    if (!dynamic && !count.isFixed()) {
      await(context, cluster::hasSettled, deadline);
    }
    awaitRoom(placement, count, deadline);
    return placement;
  }

  private static boolean await(SparkContext context, BooleanSupplier test, StartDeadline deadline) {
    boolean[] holds = {false};
    PlaceholderJob.awaitExecutors(
        context,
        () -> {
          deadline.advance(false);
          holds[0] = test.getAsBoolean();
          return holds[0] || deadline.hasPassed();
        });
    return holds[0];
  }

  /** Returns once the executors could hold the ranks if they were idle, or may grow to. */
  public static void awaitRoom(Placement placement, RankCount count, StartDeadline deadline) {
    SparkContext context = placement.context();
    Slots slots = placement.slots();
    if (Scheduler.allocatesDynamically(context)) {
      int room = placement.ranksAtFullSize(ClusterState.of(context));
      if (room < count.least()) {
        throw tooSmall(
            placement.onGpus(),
            count,
            placement.maxExecutors(),
            room,
            ", and it may not grow past that");
      }
      return;
    }
    ExecutorWatcher cluster = new ExecutorWatcher(context);
    ClusterState[] seen = new ClusterState[1];
    boolean inTime =
        await(
            context,
            () -> {
              seen[0] = ClusterState.of(context);
              return slots.total(seen[0]) >= count.least()
                  || cluster.areAll(seen[0].executors().size());
            },
            deadline);
    if (slots.total(seen[0]) < count.least()) {
      throw tooSmall(
          placement.onGpus(),
          count,
          seen[0].executors().size(),
          slots.total(seen[0]),
          inTime ? "" : ", and no more came within " + deadline);
    }
  }

  private static AttemptFailedException tooSmall(
      boolean onGpus, RankCount count, int executors, int room, String growth) {
    return new AttemptFailedException(
        "The job needs %s%d ranks at once, but the cluster's %d executors hold %d%s%s. Ask for fewer ranks, or give the application more %s."
            .formatted(
                count.isFixed() ? "" : "at least ",
                count.least(),
                executors,
                room,
                onGpus ? " with a GPU each" : "",
                growth,
                onGpus ? "GPUs" : "cores"));
  }
}
