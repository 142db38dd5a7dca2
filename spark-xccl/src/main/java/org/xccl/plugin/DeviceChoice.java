package org.xccl.plugin;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.xccl.CommunicatorOptions;
import org.xccl.XcclException;
import org.xccl.bootstrap.Bootstrap;
import org.xccl.bootstrap.Failure;
import org.xccl.spi.Topology;

/** Picks a rank's device, and makes sure that no other rank has the same one. */
final class DeviceChoice {
  private DeviceChoice() {}

  /** Returns the device's index in this process. Every rank calls it at once. */
  static int make(
      Plugin plugin, Bootstrap bootstrap, Topology topology, CommunicatorOptions options) {
    OptionalLong count =
        plugin.has(TableFunction.GET_DEVICE_COUNT)
            ? OptionalLong.of(plugin.fetch(TableFunction.GET_DEVICE_COUNT, out -> new long[] {out}))
            : OptionalLong.empty();
    List<String> uuids =
        plugin.has(TableFunction.GET_DEVICE_UUID)
            ? IntStream.range(0, (int) count.orElse(0))
                .mapToObj(index -> textOf(plugin, TableFunction.GET_DEVICE_UUID, index))
                .toList()
            : List.of();
    String wanted =
        options
            .device()
            .orElse(
                Long.toString(topology.localRank() % Math.max(1, count.orElse(Long.MAX_VALUE))));
    int index = wanted.matches("\\d{1,9}") ? Integer.parseInt(wanted) : indexOf(wanted, uuids);
    if (index < 0 || index >= count.orElse(Long.MAX_VALUE)) {
      String visible = System.getenv("CUDA_VISIBLE_DEVICES");
      throw new XcclException(
          "there is no device "
              + wanted
              + ". This process sees "
              + count.orElse(0)
              + (uuids.isEmpty() ? "" : ", " + uuids)
              + (visible == null ? "." : ", under CUDA_VISIBLE_DEVICES=" + visible + "."));
    }
    refuseSharing(
        bootstrap,
        "",
        index < uuids.size() ? uuids.get(index) : "",
        "%s. Each rank needs its own. In Spark, have spark.worker.resource.gpu.discoveryScript (or"
            + " the executor's) give each executor different GPUs, and give each task a whole one"
            + " with spark.task.resource.gpu.amount=1.");
    refuseSharing(
        bootstrap,
        bootstrap.peerInfos().get(bootstrap.rank()).host(),
        plugin.has(TableFunction.GET_DEVICE_CONFLICT)
            ? textOf(plugin, TableFunction.GET_DEVICE_CONFLICT, index)
            : "",
        "a part of %s.");
    return index;
  }

  /**
   * As in CUDA_VISIBLE_DEVICES, a UUID may be cut short, and a MIG instance's has its own prefix.
   */
  private static int indexOf(String wanted, List<String> uuids) {
    String start = wanted.replaceFirst("^MIG-", "GPU-");
    int[] matches =
        IntStream.range(0, uuids.size())
            .filter(index -> uuids.get(index).startsWith(start))
            .toArray();
    return matches.length == 1 ? matches[0] : -1;
  }

  private static String textOf(Plugin plugin, TableFunction entry, int index) {
    try (NativeBuffer device = new NativeBuffer(Integer.BYTES)) {
      device.bytes().putInt(0, index);
      return plugin.fetchText(entry, device.address());
    }
  }

  /**
   * NCCL takes processes with different values of NCCL_HOSTID to be on different hosts.
   *
   * @param scope only ranks with the same one are compared
   * @param device what no two ranks may share, or empty
   * @param ending of the error, with %s for the device
   */
  private static void refuseSharing(
      Bootstrap bootstrap, String scope, String device, String ending) {
    String hostId = Objects.requireNonNullElse(System.getenv("NCCL_HOSTID"), "");
    List<List<String>> claims = bootstrap.allGather(List.of(device, scope, hostId));
    Map<List<String>, Integer> owners = new HashMap<>();
    for (int rank = 0; rank < claims.size(); rank++) {
      Integer rival = owners.putIfAbsent(claims.get(rank), rank);
      if (rival != null && !claims.get(rank).get(0).isEmpty()) {
        throw bootstrap
            .failureDetector()
            .fail(
                Failure.Kind.BACKEND,
                "Two ranks have the same device: "
                    + bootstrap.failureDetector().nameOf(rival)
                    + " and "
                    + bootstrap.failureDetector().nameOf(rank)
                    + " both have "
                    + ending.replace("%s", claims.get(rank).get(0)),
                null);
      }
    }
  }
}
