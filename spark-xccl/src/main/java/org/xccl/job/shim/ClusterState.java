package org.xccl.job.shim;

import static java.util.Objects.requireNonNullElseGet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSet;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.apache.spark.scheduler.cluster.ExecutorData;

/**
 * On the driver: the active executors and their running tasks, as the scheduler saw them at one
 * moment. Executors that are leaving, or have disconnected, are left out.
 */
public record ClusterState(List<Executor> executors) {
  /** Spark's name for cores, among a task's resources. */
  public static final String CPUS = "cpus";

  /**
   * One active executor.
   *
   * @param profile the id of the resource profile that it was started for
   * @param addresses those of each of its resources, busy or not
   * @param excluded whether Spark gives it no tasks, because too many have failed there
   */
  public record Executor(
      String id,
      String host,
      int profile,
      int cores,
      Map<String, List<String>> addresses,
      boolean excluded,
      List<Task> tasks) {
    /** How many tasks with these needs it could run beside those of its own that are to stay. */
    public int slots(Map<String, Double> needs, Predicate<Task> stays) {
      double slots = Integer.MAX_VALUE;
      for (Map.Entry<String, Double> need : needs.entrySet()) {
        String name = need.getKey();
        double total = name.equals(CPUS) ? cores : addresses.getOrDefault(name, List.of()).size();
        double used =
            tasks.stream().filter(stays).mapToDouble(t -> t.needs.getOrDefault(name, 0.0)).sum();
        // The small term keeps a rounding error from costing a slot.
        slots = Math.min(slots, (total - used) / need.getValue() + 1e-6);
      }
      return (int) Math.max(0, slots);
    }

    /** How many tasks with these needs it could run if it were idle. */
    public int slots(Map<String, Double> needs) {
      return slots(needs, task -> false);
    }
  }

  /**
   * One running task.
   *
   * @param description its job's; empty if that has none
   * @param launchTime in milliseconds of the epoch
   * @param isOurs whether this library submitted it
   * @param isAbandoned whether its stage has ended, so that Spark is stopping it
   */
  public record Task(
      long id,
      int index,
      int job,
      String description,
      Map<String, Double> needs,
      long launchTime,
      boolean isOurs,
      boolean isAbandoned) {}

  public static ClusterState of(SparkContext context) {
    TaskSchedulerImpl scheduler = Scheduler.of(context);
    // The scheduler's lock comes before its backend's, as in Spark.
    synchronized (scheduler) {
      Map<String, List<Task>> tasks = runningTasks(context);
      if (!(context.schedulerBackend() instanceof CoarseGrainedSchedulerBackend backend)) {
        int cores = (Integer) ScalaBridge.call(context.schedulerBackend(), "totalCores");
        List<Task> running = tasks.getOrDefault(Scheduler.LOCAL_EXECUTOR, List.of());
        return new ClusterState(
            List.of(
                new Executor(
                    Scheduler.LOCAL_EXECUTOR, "localhost", 0, cores, Map.of(), false, running)));
      }
      synchronized (backend) {
        return new ClusterState(
            Scheduler.executors(context).stream()
                .sorted()
                .map(id -> describe(id, backend, scheduler, tasks.getOrDefault(id, List.of())))
                .toList());
      }
    }
  }

  /** How much of each resource a task of this profile takes. */
  public static Map<String, Double> needsOf(SparkContext context, ResourceProfile profile) {
    Map<String, Double> needs = new HashMap<>();
    // Tasks that share an address fit into it a whole number of times.
    profile
        .taskResourcesJMap()
        .forEach((name, request) -> {
          double amount = request.amount();
          needs.put(name, amount < 1 && !name.equals(CPUS) ? 1 / Math.floor(1 / amount) : amount);
        });
    needs.values().removeIf(amount -> amount == 0);
    needs.computeIfAbsent(CPUS, unused -> context.conf().getDouble("spark.task.cpus", 1));
    return needs;
  }

  public Stream<Task> tasks() {
    return executors.stream().flatMap(executor -> executor.tasks.stream());
  }

  public Optional<Executor> executor(String id) {
    return executors.stream().filter(executor -> executor.id.equals(id)).findAny();
  }

  private static Executor describe(
      String id,
      CoarseGrainedSchedulerBackend backend,
      TaskSchedulerImpl scheduler,
      List<Task> tasks) {
    ExecutorData data =
        backend
            .org$apache$spark$scheduler$cluster$CoarseGrainedSchedulerBackend$$executorDataMap()
            .apply(id);
    Map<String, List<String>> addresses = new HashMap<>();
    ScalaBridge.toMap(data.resourcesInfo())
        .forEach((name, resource) -> addresses.put(name, List.of(resource.addresses())));
    var health = scheduler.healthTrackerOpt();
    boolean excluded =
        health.isDefined()
            && (health.get().isExecutorExcluded(id)
                || health.get().isNodeExcluded(data.executorHost()));
    return new Executor(
        id,
        data.executorHost(),
        data.resourceProfileId(),
        data.totalCores(),
        addresses,
        excluded,
        tasks);
  }

  private static Map<String, List<Task>> runningTasks(SparkContext context) {
    TaskSchedulerImpl scheduler = Scheduler.of(context);
    Map<Integer, Map<String, Double>> needs = new HashMap<>();
    Map<String, List<Task>> byExecutor = new HashMap<>();
    scheduler
        .taskIdToTaskSetManager()
        .forEach((id, manager) -> {
          TaskInfo info = manager.taskInfos().apply(id);
          TaskSet stage = manager.taskSet();
          Properties properties = requireNonNullElseGet(stage.properties(), Properties::new);
          byExecutor
              .computeIfAbsent(info.executorId(), unused -> new ArrayList<>())
              .add(
                  new Task(
                      info.taskId(),
                      info.index(),
                      stage.priority(),
                      properties.getProperty(Scheduler.JOB_DESCRIPTION, ""),
                      needs.computeIfAbsent(
                          stage.resourceProfileId(),
                          profile ->
                              needsOf(
                                  context,
                                  context.resourceProfileManager().resourceProfileFromId(profile))),
                      info.launchTime(),
                      properties.getProperty(SchedulerEvents.MARK) != null,
                      manager.isZombie()));
        });
    return byExecutor;
  }
}
