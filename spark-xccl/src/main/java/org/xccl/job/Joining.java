package org.xccl.job;

import java.io.IOException;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.CommunicatorOptions;
import org.xccl.UniqueId;
import org.xccl.job.internals.FastAllGather;
import org.xccl.job.internals.Scheduler;
import org.xccl.mesh.Durations;

/** What a task needs to meet the others and join their communicator. */
record Joining(
    String backend,
    List<String> localGpus,
    Duration timeout,
    Duration startTimeout,
    Setting.@Nullable Ports ports,
    int ranksPerExecutor,
    boolean sharedMemory,
    boolean encrypted,
    boolean allowUnencrypted)
    implements Serializable {

  /** The driver's deadline knows who is missing, so a task's own comes this much later. */
  private static final Duration DRIVER_FIRST = Duration.ofSeconds(5);

  /** One task, as the others see it. The first one's carries the unique id. */
  record Seat(String executor, String host, String uniqueId) {
    String label() {
      return "executor " + executor + ", " + host;
    }

    @Override
    public String toString() {
      return label();
    }
  }

  static Joining of(SparkConf conf, Placement placement, Settings settings) {
    boolean encrypted =
        conf.getBoolean("spark.ssl.rpc.enabled", false)
            || conf.getBoolean("spark.network.crypto.enabled", false)
            || conf.getBoolean("spark.authenticate.enableSaslEncryption", false);
    return new Joining(
        placement.backend(),
        placement.localGpus(),
        settings.timeout(),
        settings.startTimeout(),
        settings.get(Setting.PORTS).orElse(null),
        settings.get(Setting.RANKS_PER_EXECUTOR).orElse(Integer.MAX_VALUE),
        settings.valueOf(Setting.SHARED_MEMORY),
        encrypted,
        settings.valueOf(Setting.ALLOW_UNENCRYPTED));
  }

  static Seat ownSeat() {
    return new Seat(SparkEnv.get().executorId(), Scheduler.advertisedHost(), "");
  }

  /** Swaps seats in one {@code allGather}, so that every task reaches the same decisions. */
  List<Seat> meet(BarrierTaskContext task, DriverLine driver) throws IOException {
    Seat own = ownSeat();
    Backend chosen = Backend.named(backend);
    // An id that a failed attempt leaves unused ends at its timeout, so that is kept short.
    String id =
        task.partitionId() != 0
            ? ""
            : Base64.getEncoder()
                .encodeToString(chosen.uniqueId(options(task).withTimeout(startTimeout)).toBytes());
    driver.tell(new Event.Arrived(task.partitionId()));
    List<Seat> seats =
        FastAllGather.call(
                task,
                String.join("\n", own.executor, own.host, id),
                startTimeout.plus(DRIVER_FIRST))
            .orElseThrow(
                () ->
                    new XcclJobException(
                        "Another task did not reach the rendezvous within "
                            + Durations.spell(startTimeout)
                            + "."))
            .stream()
            .map(message -> message.split("\n", -1))
            .map(words -> new Seat(words[0], words[1], words[2]))
            .toList();
    check(seats);
    return seats;
  }

  private void check(List<Seat> seats) {
    if (encrypted
        && !allowUnencrypted
        && !backend.equals("cpu")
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

  Communicator join(BarrierTaskContext task, List<Seat> seats, int rank) throws IOException {
    CommunicatorOptions options = options(task);
    ResourceInformation gpus = task.resourcesJMap().get(Placement.GPU);
    String address =
        !localGpus.isEmpty()
            ? localGpus.get(rank % localGpus.size())
            : gpus != null && gpus.addresses().length > 0 ? gpus.addresses()[0] : null;
    if (address != null && !backend.equals("cpu")) {
      options =
          options.withDevice(GpuAddress.toDevice(address, System.getenv("CUDA_VISIBLE_DEVICES")));
    }
    UniqueId id = UniqueId.fromBytes(Base64.getDecoder().decode(seats.get(0).uniqueId));
    return Backend.named(backend).initRank(seats.size(), id, rank, options);
  }

  private CommunicatorOptions options(TaskContext task) throws IOException {
    Seat own = ownSeat();
    InetAddress advertised = InetAddress.getByName(own.host);
    CommunicatorOptions options =
        CommunicatorOptions.defaults()
            .withTimeout(timeout)
            .withStartTimeout(startTimeout)
            .withCancellation(task::isInterrupted)
            .withLabel(own.label())
            .withHost(own.host)
            .withAddress(advertised)
            .withBindAddress(bindAddress(advertised))
            .withSharedMemory(sharedMemory)
            .withEncryption(encrypted);
    return ports == null ? options : options.withPorts(ports.first(), ports.last());
  }

  /**
   * Behind address translation the advertised address is not this host's own, and cannot be bound.
   */
  private static InetAddress bindAddress(InetAddress advertised) throws IOException {
    if (advertised.isLoopbackAddress()
        || java.net.NetworkInterface.getByInetAddress(advertised) != null) {
      return advertised;
    }
    String configured = System.getenv("SPARK_LOCAL_IP");
    return configured != null
        ? InetAddress.getByName(configured)
        : new InetSocketAddress(0).getAddress();
  }
}
