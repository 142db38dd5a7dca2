package org.xccl.job.rank;

import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.job.placement.Placement;

/**
 * Finds a task's address in Spark's {@code gpu} resource, and turns it into a device of this
 * process.
 */
final class GpuAddress {
  private GpuAddress() {}

  /**
   * The devices that a task may take: the one that Spark gave it, if any.
   *
   * @param pool the addresses to choose from instead; empty to take what Spark gave
   */
  static List<String> devicesFor(TaskContext task, List<String> pool) {
    ResourceInformation given = task.resourcesJMap().get(Placement.GPU);
    Stream<String> addresses =
        !pool.isEmpty()
            ? pool.stream()
            : given != null ? Stream.of(given.addresses()).limit(1) : Stream.empty();
    return addresses.map(each -> toDevice(each, System.getenv("CUDA_VISIBLE_DEVICES"))).toList();
  }

  /**
   * A UUID stands as it is. A number is usually the machine's own, as nvidia-smi prints it, whereas
   * CUDA numbers the devices by their place in {@code CUDA_VISIBLE_DEVICES}.
   *
   * @param visible the value of that variable
   */
  static String toDevice(String address, @Nullable String visible) {
    if (visible == null || !address.matches("\\d{1,9}")) {
      return address;
    }
    List<String> listed =
        Stream.of(visible.split(",", -1))
            .map(String::strip)
            .filter(entry -> !entry.isEmpty())
            .toList();
    if (listed.contains(address)) {
      return Integer.toString(listed.indexOf(address));
    }
    if (Integer.parseInt(address) < listed.size()) {
      return address; // the discovery script already counted from zero
    }
    if (listed.size() == 1 && !listed.get(0).matches("\\d+")) {
      return "0"; // the one GPU that it can see, listed by UUID
    }
    throw new XcclException(
        "Spark gave this task GPU "
            + address
            + ", which CUDA_VISIBLE_DEVICES="
            + visible
            + " hides. Unset that variable, or use a discovery script that lists only the visible"
            + " GPUs.");
  }
}
