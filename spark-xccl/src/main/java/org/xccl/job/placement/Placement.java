package org.xccl.job.placement;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Durations;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.ScalaBridge;
import org.xccl.job.shim.Scheduler;

/**
 * Which backend a job uses, how many ranks it has, and what each rank's task asks Spark for.
 *
 * @param gpuPools by executor, the GPUs that its ranks take in turn, where Spark does not give each
 *     task its own
 */
public record Placement(
    String backend,
    int ranks,
    @Nullable ResourceProfile profile,
    Map<String, List<String>> gpuPools) {
  public static final String GPU = "gpu";

  /** Spark never forgets a profile, so each is made once. */
  private static final Map<List<Integer>, ResourceProfile> PROFILES = new ConcurrentHashMap<>();

  /** Waits for the slots that the job needs, or throws if the cluster cannot run it. */
  public static Placement choose(SparkContext context, JobConfig config, Optional<Integer> wanted) {
    ExecutorWatcher cluster = new ExecutorWatcher(context);
    Duration limit = config.startTimeout();
    long start = System.nanoTime();
    if (!cluster.await(() -> cluster.executors() > 0, limit)) {
      throw new AttemptFailedException(
          "No executor registered within "
              + ConfigEntry.START_TIMEOUT.key()
              + " ("
              + Durations.spell(limit)
              + ").");
    }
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
    Optional<Integer> limitEach =
        config
            .get(ConfigEntry.RANKS_PER_EXECUTOR)
            .or(() -> Optional.of(gpus).filter(unused -> onGpus));
    int defaultEach = limitEach.orElse(backend.equals("nccl") ? 1 : Integer.MAX_VALUE);
    ResourceProfile profile =
        config.profile() != null
            ? config.profile()
            : profileFor(context, cluster, config, onGpus ? gpus : 0);
    if (profile != null) {
      // Spark can count the slots of a profile only once an RDD has used it.
      var unused = context.emptyRDD(ScalaBridge.anyTag()).withResources(profile);
    }
    IntUnaryOperator capacity =
        each ->
            (int) Math.min(Scheduler.slots(context, profile), (long) each * cluster.executors());
    Supplier<Duration> left = () -> limit.minusNanos(System.nanoTime() - start);
    if (wanted.isEmpty()) {
      cluster.await(cluster::hasSettled, left.get());
    }
    int ranks = wanted.orElseGet(() -> Math.max(1, capacity.applyAsInt(defaultEach)));
    ExecutorWatcher.Capacity available =
        cluster.awaitCapacity(
            ranks, () -> capacity.applyAsInt(limitEach.orElse(Integer.MAX_VALUE)), left.get());
    if (available.ranks() < ranks) {
      throw new AttemptFailedException(
          "The job needs "
              + ranks
              + " ranks at once, but the cluster's "
              + available.executors()
              + " executors hold "
              + available.ranks()
              + (onGpus ? " with a GPU each" : "")
              + (available.isFinal()
                  ? ""
                  : ", and no more came within "
                      + ConfigEntry.START_TIMEOUT.key()
                      + " ("
                      + Durations.spell(limit)
                      + ")")
              + ". Ask for fewer ranks, or give the application more "
              + (onGpus ? "GPUs." : "cores."));
    }
    return new Placement(backend, ranks, profile, onGpus ? gpuPools(context, localGpus) : Map.of());
  }

  /**
   * The GPUs to hand out ourselves, in the two cases where Spark does not give each task its own.
   * In local mode tasks get no resources. And when tasks share GPUs by default, Spark 3.5 treats a
   * request for a whole GPU as one more fraction, so all of an executor's tasks get the same one.
   */
  private static Map<String, List<String>> gpuPools(SparkContext context, List<String> localGpus) {
    if (context.isLocal()) {
      return Map.of(Scheduler.executors(context).get(0), localGpus);
    }
    return context.version().startsWith("3.") && tasksShareGpus(context.getConf())
        ? Scheduler.addresses(context, GPU)
        : Map.of();
  }

  private static boolean tasksShareGpus(SparkConf conf) {
    return conf.getDouble("spark.task.resource.gpu.amount", 0) < 1;
  }

  private static int gpusPerExecutor(SparkContext context, JobConfig config) {
    ResourceProfile profile = config.profile();
    var requested = profile == null ? null : profile.executorResourcesJMap().get(GPU);
    return requested != null
        ? (int) requested.amount()
        : context.getConf().getInt("spark.executor.resource.gpu.amount", 0);
  }

  /**
   * Asks for a whole GPU and a rank's share of the cores, where Spark's defaults do not give them.
   */
  private static @Nullable ResourceProfile profileFor(
      SparkContext context, ExecutorWatcher cluster, JobConfig config, int gpus) {
    SparkConf conf = context.getConf();
    boolean needsGpu = gpus > 0 && tasksShareGpus(conf);
    Optional<Integer> each = config.get(ConfigEntry.RANKS_PER_EXECUTOR);
    if (context.isLocal() || (!needsGpu && each.isEmpty())) {
      return null;
    }
    int taskCores = (int) Math.ceil(conf.getDouble("spark.task.cpus", 1));
    int cores =
        conf.getInt(
            "spark.executor.cores",
            Scheduler.slots(context, null) * taskCores / Math.max(1, cluster.executors()));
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
