package org.xccl.job.placement;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.jspecify.annotations.Nullable;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.ClusterState;
import org.xccl.job.shim.ScalaBridge;
import org.xccl.job.shim.Scheduler;

/**
 * Which backend a job uses, and what each of its ranks takes in an executor. The launcher chooses
 * how many there are.
 *
 * @param profile what each rank's task asks Spark for; null for the application's default
 * @param localGpus the driver's, in local mode
 */
public record Placement(
    SparkContext context,
    String backend,
    boolean onGpus,
    @Nullable ResourceProfile profile,
    Slots slots,
    List<String> localGpus) {
  public static final String GPU = "gpu";

  /** Spark never forgets a profile, so each is made once. */
  private static final Map<List<Integer>, ResourceProfile> PROFILES = new ConcurrentHashMap<>();

  /** Waits for the executors of a cluster of fixed size. It throws if the job can never fit. */
  public static Placement choose(
      SparkContext context, JobConfig config, RankCount count, StartDeadline deadline) {
    boolean dynamic = Scheduler.allocatesDynamically(context);
    ExecutorWatcher cluster = new ExecutorWatcher(context);
    if ((!dynamic || !cluster.knowsExecutorSize())
        && !await(context, () -> cluster.executors() > 0, deadline)) {
      throw new AttemptFailedException("No executor registered within " + deadline + ".");
    }
    Placement placement = of(context, config, count, dynamic);
    if (!dynamic && !count.isFixed()) {
      await(context, cluster::hasSettled, deadline);
    }
    placement.awaitRoom(count, deadline);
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

  private static Placement of(
      SparkContext context, JobConfig config, RankCount count, boolean dynamic) {
    var driverGpus = context.resources().get(GPU);
    List<String> localGpus =
        context.isLocal() && driverGpus.isDefined()
            ? List.of(driverGpus.get().addresses())
            : List.of();
    int gpus = context.isLocal() ? localGpus.size() : gpusPerExecutor(context, config);
    String backend =
        config
            .get(ConfigEntry.BACKEND)
            .filter(name -> !name.equals("auto"))
            .orElse(gpus > 0 ? "nccl" : "cpu");
    boolean onGpus = gpus > 0 && !backend.equals("cpu");
    // Where Spark does not hand out the GPUs, NCCL gets one rank in each executor unless told more.
    int ranksEach =
        config
            .get(ConfigEntry.RANKS_PER_EXECUTOR)
            .or(() -> Optional.of(gpus).filter(unused -> onGpus))
            .orElse(backend.equals("nccl") && !count.isFixed() ? 1 : Integer.MAX_VALUE);
    // Under dynamic allocation a profile of ours would get executors of its own, away from the
    // rows.
    ResourceProfile profile =
        config.profile() != null || dynamic
            ? config.profile()
            : profileFor(context, config, onGpus ? gpus : 0);
    if (profile != null) {
      // Spark may put an equal profile that it already knows in its place.
      profile = context.emptyRDD(ScalaBridge.anyTag()).withResources(profile).getResourceProfile();
    }
    return new Placement(
        context, backend, onGpus, profile, new Slots(context, profile, ranksEach), localGpus);
  }

  /** Returns once the executors could hold the ranks if they were idle, or may grow to. */
  public void awaitRoom(RankCount count, StartDeadline deadline) {
    if (Scheduler.allocatesDynamically(context)) {
      int room = ranksAtFullSize(ClusterState.of(context));
      if (room < count.least()) {
        throw tooSmall(
            count, ClusterGrowth.maxExecutors(context), room, ", and it may not grow past that");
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
          count,
          seen[0].executors().size(),
          slots.total(seen[0]),
          inTime ? "" : ", and no more came within " + deadline);
    }
  }

  private AttemptFailedException tooSmall(RankCount count, int executors, int room, String growth) {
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

  /**
   * How many tasks an executor runs at once: one that is there, or else one that Spark would start.
   */
  public int tasksPerExecutor(ClusterState state) {
    return Math.max(
        1,
        slots.executors(state).stream()
            .mapToInt(slots::tasksIn)
            .max()
            .orElseGet(() -> slots.profile().maxTasksPerExecutor(context.conf())));
  }

  public int ranksPerExecutor(ClusterState state) {
    return Math.min(slots.ranksEach(), tasksPerExecutor(state));
  }

  /** How many ranks fit once dynamic allocation has added all the executors that it may. */
  public int ranksAtFullSize(ClusterState state) {
    return (int)
        Math.min(
            Integer.MAX_VALUE,
            (long) ClusterGrowth.maxExecutors(context) * ranksPerExecutor(state));
  }

  /** What one task of the job may use in this executor. */
  public RankResources resourcesIn(ClusterState.Executor executor) {
    return new RankResources(coresIn(executor), onGpus ? gpuPoolIn(executor) : List.of());
  }

  /**
   * Where GPUs limit an executor's tasks, no task gets the spare cores, so the ranks share them.
   */
  private int coresIn(ClusterState.Executor executor) {
    Slots usual = runsOnOwnExecutors() ? slots : new Slots(context, null, Integer.MAX_VALUE);
    boolean hasIdleCores =
        usual.tasksIn(executor)
            < executor.slots(Map.of(ClusterState.CPUS, usual.need(ClusterState.CPUS)));
    int own = (int) Math.ceil(slots.need(ClusterState.CPUS));
    return hasIdleCores
        ? Math.max(own, executor.cores() / Math.max(1, slots.tasksIn(executor)))
        : own;
  }

  private boolean runsOnOwnExecutors() {
    return profile != null && Scheduler.allocatesDynamically(context);
  }

  /**
   * The GPUs to hand out ourselves, where Spark does not give each task its own. In local mode
   * tasks get no resources. And when tasks share GPUs by default, Spark 3.5 treats a request for a
   * whole GPU as one more fraction, so all of an executor's tasks get the same one.
   */
  private List<String> gpuPoolIn(ClusterState.Executor executor) {
    if (context.isLocal()) {
      return localGpus;
    }
    return slots.need(GPU) < 1 || (context.version().startsWith("3.") && tasksShareGpus(context))
        ? executor.addresses().getOrDefault(GPU, List.of())
        : List.of();
  }

  private static boolean tasksShareGpus(SparkContext context) {
    return context.conf().getDouble("spark.task.resource.gpu.amount", 0) < 1;
  }

  private static int gpusPerExecutor(SparkContext context, JobConfig config) {
    ResourceProfile profile = config.profile();
    var requested = profile == null ? null : profile.executorResourcesJMap().get(GPU);
    return requested != null
        ? (int) requested.amount()
        : context.conf().getInt("spark.executor.resource.gpu.amount", 0);
  }

  /**
   * Asks for a whole GPU and a rank's share of the cores, where Spark's defaults do not give them.
   */
  private static @Nullable ResourceProfile profileFor(
      SparkContext context, JobConfig config, int gpus) {
    boolean needsGpu = gpus > 0 && tasksShareGpus(context);
    Optional<Integer> each = config.get(ConfigEntry.RANKS_PER_EXECUTOR);
    if (context.isLocal() || (!needsGpu && each.isEmpty())) {
      return null;
    }
    int taskCores = (int) Math.ceil(context.conf().getDouble("spark.task.cpus", 1));
    int cores =
        ClusterState.of(context).executors().stream()
            .mapToInt(ClusterState.Executor::cores)
            .min()
            .orElse(taskCores);
    // On Spark 3.5 it is only the cores that limit an executor to one rank for each GPU.
    int rankCores = Math.max(taskCores, cores / each.orElse(Math.max(1, gpus)));
    return PROFILES.computeIfAbsent(
        List.of(rankCores, Math.min(gpus, 1)),
        unused -> {
          TaskResourceRequests task = new TaskResourceRequests().cpus(rankCores);
          return new ResourceProfileBuilder()
              .require(gpus > 0 ? task.resource(GPU, 1) : task)
              .build();
        });
  }
}
