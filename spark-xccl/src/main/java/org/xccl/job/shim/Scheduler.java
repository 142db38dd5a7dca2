package org.xccl.job.shim;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.executor.Executor;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.apache.spark.status.api.v1.ExecutorSummary;
import org.apache.spark.status.api.v1.TaskData;
import org.jspecify.annotations.Nullable;

/** What the driver's scheduler knows. The public status API lags behind it, or lacks it. */
public final class Scheduler {
  private Scheduler() {}

  /**
   * How many tasks of this profile the registered executors could run at once, if all were idle.
   */
  public static int slots(SparkContext context, @Nullable ResourceProfile profile) {
    return context.maxNumConcurrentTasks(
        profile != null ? profile : context.resourceProfileManager().defaultResourceProfile());
  }

  /**
   * The ids of the active executors. One that has disconnected, but is still registered, is left
   * out.
   */
  public static List<String> executors(SparkContext context) {
    if (!(context.schedulerBackend() instanceof CoarseGrainedSchedulerBackend backend)) {
      return List.of("driver");
    }
    return ScalaBridge.<String>toList(ScalaBridge.call(context, "getExecutorIds")).stream()
        .filter(backend::isExecutorActive)
        .toList();
  }

  /** In milliseconds of the epoch, or 0 if the application has lost no executor. */
  @SuppressWarnings("JavaUtilDate") // Spark's
  public static long timeOfLastExecutorLoss(SparkContext context) {
    return ScalaBridge.<ExecutorSummary>toList(
            ScalaBridge.call(context.statusStore(), "executorList", false))
        .stream()
        .filter(executor -> executor.removeTime().isDefined())
        .mapToLong(executor -> executor.removeTime().get().getTime())
        .max()
        .orElse(0);
  }

  /** The addresses of each executor's resource, busy or not. A task is told only its own. */
  public static Map<String, List<String>> addresses(SparkContext context, String resource) {
    Map<String, List<String>> addresses = new TreeMap<>();
    if (context.schedulerBackend() instanceof CoarseGrainedSchedulerBackend backend) {
      for (String executor : executors(context)) {
        var found = backend.getExecutorAvailableResources(executor).get(resource);
        if (found.isDefined()) {
          addresses.put(executor, List.of(found.get().addresses()));
        }
      }
    }
    return addresses;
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
