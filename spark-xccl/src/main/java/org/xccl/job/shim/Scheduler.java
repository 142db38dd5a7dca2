package org.xccl.job.shim;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.executor.Executor;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSetManager;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.apache.spark.status.api.v1.ExecutorSummary;
import org.apache.spark.status.api.v1.TaskData;
import org.apache.spark.util.Utils$;
import org.xccl.job.retry.AttemptFailedException;

/** What the driver's scheduler knows. The public status API lags behind it, or lacks it. */
public final class Scheduler {
  /** The local property that names a job in the Spark UI. */
  public static final String JOB_DESCRIPTION = "spark.job.description";

  /** The id of the only executor in local mode. */
  static final String LOCAL_EXECUTOR = "driver";

  private Scheduler() {}

  static TaskSchedulerImpl of(SparkContext context) {
    TaskSchedulerImpl scheduler = (TaskSchedulerImpl) context.taskScheduler();
    if (scheduler == null) {
      throw new AttemptFailedException("The job was cancelled, because Spark was stopped.");
    }
    return scheduler;
  }

  /** Whether dynamic allocation is on, by the test that makes Spark refuse a barrier stage. */
  public static boolean allocatesDynamically(SparkContext context) {
    return (Boolean) ScalaBridge.call(Utils$.MODULE$, "isDynamicAllocationEnabled", context.conf());
  }

  /** Whether a slot that comes free goes to the earliest job that can use it. */
  public static boolean isFifo(SparkContext context) {
    return context.conf().get("spark.scheduler.mode", "FIFO").equalsIgnoreCase("FIFO");
  }

  /** Whether a stage of this job has reached the scheduler, and so is offered free slots. */
  public static boolean isQueued(SparkContext context, int job) {
    TaskSchedulerImpl scheduler = of(context);
    synchronized (scheduler) {
      return ScalaBridge.<TaskSetManager>toList(scheduler.rootPool().getSortedTaskSetQueue())
          .stream()
          .anyMatch(manager -> manager.taskSet().priority() == job);
    }
  }

  /** Tells from now on whether a running task has failed or been killed. */
  public static BooleanSupplier failureOf(SparkContext context, long task) {
    TaskSchedulerImpl scheduler = of(context);
    synchronized (scheduler) {
      TaskSetManager manager = scheduler.taskIdToTaskSetManager().get(task);
      TaskInfo info = manager == null ? null : manager.taskInfos().apply(task);
      return () -> info == null || info.failed() || info.killed();
    }
  }

  /**
   * The ids of the active executors. One that has disconnected, but is still registered, is left
   * out.
   */
  public static List<String> executors(SparkContext context) {
    if (!(context.schedulerBackend() instanceof CoarseGrainedSchedulerBackend backend)) {
      return List.of(LOCAL_EXECUTOR);
    }
    return ScalaBridge.<String>toList(ScalaBridge.call(context, "getExecutorIds")).stream()
        .filter(backend::isExecutorActive)
        .toList();
  }

  /** In milliseconds of the epoch, or 0 if the application has lost no executor. */
  @SuppressWarnings("JavaUtilDate") // Spark's
  public static long timeOfLastExecutorLoss(SparkContext context) {
    return removedExecutors(context)
        .mapToLong(executor -> executor.removeTime().get().getTime())
        .max()
        .orElse(0);
  }

  /**
   * How many executors are being decommissioned, or were since this time in milliseconds of the
   * epoch. Those that dynamic allocation lets go do not count.
   */
  @SuppressWarnings("JavaUtilDate") // Spark's
  public static int decommissionedSince(SparkContext context, long time) {
    if (!(context.schedulerBackend() instanceof CoarseGrainedSchedulerBackend backend)) {
      return 0;
    }
    Map<String, String> reasons = new HashMap<>();
    synchronized (backend) {
      ScalaBridge.toMap(backend.executorsPendingDecommission())
          .forEach((id, info) -> reasons.put(id, info.message()));
    }
    removedExecutors(context)
        .filter(executor -> executor.removeTime().get().getTime() >= time)
        .filter(executor -> String.valueOf(executor.removeReason()).contains("decommission"))
        .forEach(executor -> reasons.put(executor.id(), executor.removeReason().get()));
    return (int) reasons.values().stream().filter(reason -> !reason.contains("scale down")).count();
  }

  private static Stream<ExecutorSummary> removedExecutors(SparkContext context) {
    return ScalaBridge.<ExecutorSummary>toList(
            ScalaBridge.call(context.statusStore(), "executorList", false))
        .stream()
        .filter(executor -> executor.removeTime().isDefined());
  }

  /** Where each task of a stage was sent, by index, as "executor 1, host-a". */
  public static Map<Integer, String> placesOf(SparkContext context, int stage) {
    List<TaskData> tasks =
        ScalaBridge.toList(
            ScalaBridge.call(context.statusStore(), "taskList", stage, 0, Integer.MAX_VALUE));
    Map<Integer, String> places = new TreeMap<>();
    tasks.forEach(
        task -> places.put(task.index(), "executor " + task.executorId() + ", " + task.host()));
    return places;
  }

  /** The host name under which this executor offers its blocks, which other executors can reach. */
  public static String advertisedHost() {
    return SparkEnv.get().blockManager().blockManagerId().host();
  }

  /** Whether Spark makes an executor exit when a task throws this. */
  public static boolean endsExecutor(Throwable thrown) {
    return Executor.isFatalError(
        thrown, SparkEnv.get().conf().getInt("spark.executor.killOnFatalError.depth", 5));
  }
}
