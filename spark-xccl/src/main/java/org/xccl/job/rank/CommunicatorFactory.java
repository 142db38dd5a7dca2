package org.xccl.job.rank;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.TaskContext;
import org.xccl.Backend;
import org.xccl.CommunicatorOptions;
import org.xccl.UniqueId;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.Tasks;

/** In a task: makes the unique id, and joins a communicator on the task's device. */
record CommunicatorFactory(JoinSpec spec, TaskContext task, TaskSlot slot) {
  /** The communicators that would suit this task: one for each device that it may take. */
  List<CommunicatorCache.Key> keysFor() {
    List<String> devices =
        spec.isOnCpu() ? List.of() : GpuAddress.devicesFor(task, slot.resources().gpuPool());
    return (devices.isEmpty() ? List.of("") : devices)
        .stream()
            .map(device ->
                new CommunicatorCache.Key(
                    spec.application(), spec.backend(), slot.count(), device, spec.transport()))
            .toList();
  }

  /** Refuses a layout that the settings forbid. Every task comes to the same answer. */
  void check(List<TaskInfo> taskInfos) {
    if (spec.transport().encrypted()
        && !spec.allowUnencrypted()
        && !spec.isOnCpu()
        && taskInfos.stream().map(TaskInfo::host).distinct().count() > 1) {
      throw new AttemptFailedException(
          "Spark encrypts its traffic, but the backend "
              + spec.backend()
              + " would send data between hosts in the clear. Set "
              + ConfigEntry.ALLOW_UNENCRYPTED.key()
              + "=true to accept that, or use the cpu backend.");
    }
    taskInfos.stream()
        .collect(Collectors.groupingBy(TaskInfo::executor, Collectors.counting()))
        .forEach((executor, tasks) -> {
          if (tasks > spec.ranksPerExecutor()) {
            throw new AttemptFailedException(
                "Spark put "
                    + tasks
                    + " ranks in executor "
                    + executor
                    + ", above ranksPerExecutor ("
                    + spec.ranksPerExecutor()
                    + "), because other jobs were using the other executors.",
                null,
                Retry.FREE);
          }
        });
  }

  /** An id that a failed attempt leaves unused ends at its timeout, so that is kept short. */
  UniqueId newId() throws IOException {
    return Backend.named(spec.backend())
        .uniqueId(addressed(limits()).withTimeout(spec.startTimeout()));
  }

  /** Where they have a choice of devices, an executor's tasks take them in turn. */
  CommunicatorCache.Entry join(List<TaskInfo> taskInfos, UniqueId id, int rank) throws IOException {
    String executor = taskInfos.get(slot.index()).executor();
    long earlier =
        taskInfos.stream()
            .limit(slot.index())
            .filter(taskInfo -> taskInfo.executor().equals(executor))
            .count();
    List<CommunicatorCache.Key> keys = keysFor();
    CommunicatorCache.Key key = keys.get((int) earlier % keys.size());
    CommunicatorOptions options = addressed(limits());
    return new CommunicatorCache.Entry(
        key,
        DigestUtils.sha256Hex(id.toBytes()),
        Backend.named(spec.backend())
            .initReusable(
                slot.count(),
                id,
                rank,
                key.device().isEmpty() ? options : options.withDevice(key.device())));
  }

  CommunicatorOptions limits() {
    return CommunicatorOptions.defaults()
        .withTimeout(spec.timeout())
        .withStartTimeout(spec.startTimeout())
        .withCancellation(Tasks.cancellation(task));
  }

  private CommunicatorOptions addressed(CommunicatorOptions limits) throws IOException {
    TaskInfo own = TaskInfo.own();
    InetAddress advertised = InetAddress.getByName(own.host());
    CommunicatorOptions options =
        limits
            .withLabel(own.toString())
            .withHost(own.host())
            .withAddress(advertised)
            .withBindAddress(bindAddress(advertised))
            .withSharedMemory(spec.transport().sharedMemory())
            .withEncryption(spec.transport().encrypted());
    return spec.transport().ports() == null
        ? options
        : options.withPorts(spec.transport().ports().first(), spec.transport().ports().last());
  }

  /**
   * Behind address translation the advertised address is not this host's own, and cannot be bound.
   */
  private static InetAddress bindAddress(InetAddress advertised) throws IOException {
    if (advertised.isLoopbackAddress() || NetworkInterface.getByInetAddress(advertised) != null) {
      return advertised;
    }
    String configured = System.getenv("SPARK_LOCAL_IP");
    return configured != null
        ? InetAddress.getByName(configured)
        : new InetSocketAddress(0).getAddress();
  }
}
