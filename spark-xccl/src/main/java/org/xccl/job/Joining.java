package org.xccl.job;

import java.io.IOException;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.xccl.Backend;
import org.xccl.CommunicatorOptions;
import org.xccl.UniqueId;
import org.xccl.job.internals.Tasks;

/** What a task needs to meet the others and join their communicator. */
record Joining(
    String application,
    String backend,
    int ranks,
    Map<String, List<String>> gpuPools,
    Duration timeout,
    Duration startTimeout,
    Duration keepAlive,
    Wiring wiring,
    int ranksPerExecutor,
    boolean allowUnencrypted)
    implements Serializable {
  /** How the ranks' own links are made. */
  record Wiring(Setting.@Nullable Ports ports, boolean sharedMemory, boolean encrypted)
      implements Serializable {}

  static Joining of(SparkContext context, Placement placement, Settings settings) {
    SparkConf conf = context.getConf();
    boolean encrypted =
        conf.getBoolean("spark.ssl.rpc.enabled", false)
            || conf.getBoolean("spark.network.crypto.enabled", false)
            || conf.getBoolean("spark.authenticate.enableSaslEncryption", false);
    return new Joining(
        context.applicationId(),
        placement.backend(),
        placement.ranks(),
        placement.gpuPools(),
        settings.timeout(),
        settings.startTimeout(),
        settings.valueOf(Setting.KEEP_ALIVE),
        new Wiring(
            settings.get(Setting.PORTS).orElse(null),
            settings.valueOf(Setting.SHARED_MEMORY),
            encrypted),
        settings.get(Setting.RANKS_PER_EXECUTOR).orElse(Integer.MAX_VALUE),
        settings.valueOf(Setting.ALLOW_UNENCRYPTED));
  }

  boolean isOnCpu() {
    return backend.equals("cpu");
  }

  /** The communicators that would suit this task: one for each device that it may take. */
  List<Shelf.Kind> kindsFor(TaskContext task) {
    List<String> devices =
        isOnCpu() ? List.of() : GpuAddress.devicesFor(task, gpuPools.get(Seat.own().executor()));
    return (devices.isEmpty() ? List.of("") : devices)
        .stream()
            .map(device -> new Shelf.Kind(application, backend, ranks, device, wiring))
            .toList();
  }

  /** Refuses a layout that the settings forbid. Every task comes to the same answer. */
  void check(List<Seat> seats) {
    if (wiring.encrypted
        && !allowUnencrypted
        && !isOnCpu()
        && seats.stream().map(Seat::host).distinct().count() > 1) {
      throw new XcclJobException(
          "Spark encrypts its traffic, but the backend "
              + backend
              + " would send data between hosts in the clear. Set "
              + Setting.ALLOW_UNENCRYPTED.key()
              + "=true to accept that, or use the cpu backend.");
    }
    seats.stream()
        .collect(Collectors.groupingBy(Seat::executor, Collectors.counting()))
        .forEach(
            (executor, tasks) -> {
              if (tasks > ranksPerExecutor) {
                throw new XcclJobException(
                    "Spark put "
                        + tasks
                        + " ranks in executor "
                        + executor
                        + ", above ranksPerExecutor ("
                        + ranksPerExecutor
                        + "), because other jobs were using the other executors.",
                    null,
                    XcclJobException.Outlook.NOT_STARTED);
              }
            });
  }

  /** An id that a failed attempt leaves unused ends at its timeout, so that is kept short. */
  UniqueId newId(TaskContext task) throws IOException {
    return Backend.named(backend).uniqueId(addressed(limits(task)).withTimeout(startTimeout));
  }

  /** Where they have a choice of devices, an executor's tasks take them in turn. */
  Shelf.End join(TaskContext task, List<Seat> seats, UniqueId id, int rank) throws IOException {
    String executor = seats.get(task.partitionId()).executor();
    long earlier =
        seats.stream()
            .limit(task.partitionId())
            .filter(seat -> seat.executor().equals(executor))
            .count();
    List<Shelf.Kind> kinds = kindsFor(task);
    Shelf.Kind kind = kinds.get((int) earlier % kinds.size());
    CommunicatorOptions options = addressed(limits(task));
    return new Shelf.End(
        kind,
        DigestUtils.sha256Hex(id.toBytes()),
        Backend.named(backend)
            .initReusable(
                ranks,
                id,
                rank,
                kind.device().isEmpty() ? options : options.withDevice(kind.device())));
  }

  CommunicatorOptions limits(TaskContext task) {
    return CommunicatorOptions.defaults()
        .withTimeout(timeout)
        .withStartTimeout(startTimeout)
        .withCancellation(Tasks.cancellation(task));
  }

  private CommunicatorOptions addressed(CommunicatorOptions limits) throws IOException {
    Seat own = Seat.own();
    InetAddress advertised = InetAddress.getByName(own.host());
    CommunicatorOptions options =
        limits
            .withLabel(own.toString())
            .withHost(own.host())
            .withAddress(advertised)
            .withBindAddress(bindAddress(advertised))
            .withSharedMemory(wiring.sharedMemory)
            .withEncryption(wiring.encrypted);
    return wiring.ports == null
        ? options
        : options.withPorts(wiring.ports.first(), wiring.ports.last());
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
