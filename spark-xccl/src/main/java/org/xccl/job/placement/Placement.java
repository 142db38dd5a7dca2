package org.xccl.job.placement;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceProfile;
import org.apache.spark.resource.TaskResourceRequests;
import org.jspecify.annotations.Nullable;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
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

  static Placement of(SparkContext context, JobConfig config, RankCount count, boolean dynamic) {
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
    ResourceProfile profile = config.profile();
    // Under dynamic allocation a task profile would get executors of its own, away from the rows,
    // and
    // none while the others fill the cluster. So there a rank takes several ordinary slots instead.
    if (dynamic && profile instanceof TaskResourceProfile) {
      Slots asked = new Slots(context, profile, ranksEach);
      double fitting =
          Math.min(
              executorCores(context) / asked.need(ClusterState.CPUS),
              asked.need(GPU) > 0 ? gpus / asked.need(GPU) : Double.POSITIVE_INFINITY);
      ranksEach = Math.min(ranksEach, (int) fitting);
      profile = null;
    } else if (!dynamic && profile == null) {
      profile = profileFor(context, config, onGpus ? gpus : 0);
    }
    if (profile != null) {
      // Spark may put an equal profile that it already knows in its place.
      profile = context.emptyRDD(ScalaBridge.anyTag()).withResources(profile).getResourceProfile();
    }
    return new Placement(
        context, backend, onGpus, profile, new Slots(context, profile, ranksEach), localGpus);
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

  /** The most that dynamic allocation may have for this job. */
  public int maxExecutors() {
    int allowed = context.conf().getInt("spark.dynamicAllocation.maxExecutors", Integer.MAX_VALUE);
    // The manager's limit is known only for executors of the default size.
    return runsOnOwnExecutors()
        ? allowed
        : Math.min(allowed, ExecutorWatcher.executorLimit(context.master(), context.conf()));
  }

  /** How many ranks fit once dynamic allocation has added all the executors that it may. */
  public int ranksAtFullSize(ClusterState state) {
    return (int) Math.min(Integer.MAX_VALUE, (long) maxExecutors() * ranksPerExecutor(state));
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

  /** Those of the smallest executor, or of one that Spark would start. */
  private static int executorCores(SparkContext context) {
    return ClusterState.of(context).executors().stream()
        .mapToInt(ClusterState.Executor::cores)
        .min()
        .orElseGet(() -> context.conf().getInt("spark.executor.cores", 1));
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
    // On Spark 3.5 it is only the cores that limit an executor to one rank for each GPU.
    int rankCores = Math.max(taskCores, executorCores(context) / each.orElse(Math.max(1, gpus)));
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
