package org.xccl.job.preflight;

import java.io.File;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.xccl.Backend;
import org.xccl.XcclException;
import org.xccl.job.PreflightReport;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.launch.Attempt;
import org.xccl.job.placement.ExecutorWait;
import org.xccl.job.placement.Placement;
import org.xccl.job.placement.RankCount;
import org.xccl.job.placement.StartDeadline;
import org.xccl.job.rank.TaskInfo;
import org.xccl.job.shim.ClusterState;
import org.xccl.job.shim.SparkSerialization;
import scala.Tuple2;

/**
 * Asks every executor about itself, with no communicator, so that it works where joining does not.
 */
public final class ExecutorProbe {
  private ExecutorProbe() {}

  public static List<PreflightReport.Executor> of(SparkContext context, JobConfig config) {
    StartDeadline deadline = new StartDeadline(config.startTimeout());
    JobConfig onCpu = JobConfig.of(new SparkConf(false), Map.of()).with(ConfigEntry.BACKEND, "cpu");
    RankCount any = RankCount.of(Optional.empty(), onCpu);
    Placement everywhere = ExecutorWait.place(context, onCpu, any, deadline);
    String backend = ExecutorWait.place(context, config, any, deadline).backend();
    // It takes two executors to show that they can reach each other.
    ClusterState state = ClusterState.of(context);
    int slots = Math.max(everywhere.slots().total(state), 2 * everywhere.ranksPerExecutor(state));
    List<PreflightReport.Executor> bySlot =
        new Attempt("preflight", everywhere, config, posted -> {}, shares -> {})
                .run(
                    any.forPartitions(slots, true),
                    Map.of(),
                    deadline,
                    (endpoint, mostRanks) ->
                        (slot, rendezvous) ->
                            new Tuple2<>(
                                0, SerializationUtils.serialize(describeExecutor(backend))))
                .stream()
                .map(bytes -> SparkSerialization.<PreflightReport.Executor>readJava(bytes))
                .toList();
    return bySlot.stream()
        .collect(
            Collectors.toMap(
                PreflightReport.Executor::id, slot -> slot, ExecutorProbe::merge, TreeMap::new))
        .values()
        .stream()
        .toList();
  }

  private static PreflightReport.Executor describeExecutor(String backend) {
    TaskInfo taskInfo = TaskInfo.own();
    ResourceInformation gpus = TaskContext.get().resourcesJMap().get(Placement.GPU);
    String address = "unknown";
    String description = backend + " unusable";
    String problem = null;
    try {
      address = InetAddress.getByName(taskInfo.host()).getHostAddress();
      description = Backend.named(backend).describe();
    } catch (UnknownHostException e) {
      problem =
          "Its own host name does not resolve. Set SPARK_LOCAL_IP or SPARK_LOCAL_HOSTNAME there.";
    } catch (XcclException | IllegalArgumentException e) {
      problem = e.getMessage();
    }
    return new PreflightReport.Executor(
        taskInfo.executor(),
        taskInfo.host(),
        address,
        1,
        new File("/dev/shm").getUsableSpace(),
        gpus == null ? List.of() : List.of(gpus.addresses()),
        description,
        problem);
  }

  private static PreflightReport.Executor merge(
      PreflightReport.Executor a, PreflightReport.Executor b) {
    return new PreflightReport.Executor(
        a.id(),
        a.host(),
        a.address(),
        a.slots() + b.slots(),
        a.sharedMemoryBytes(),
        Stream.concat(a.gpus().stream(), b.gpus().stream()).distinct().sorted().toList(),
        a.backend(),
        a.problem());
  }
}
