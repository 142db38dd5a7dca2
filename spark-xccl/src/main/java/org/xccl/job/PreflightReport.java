package org.xccl.job;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Preflight} found. Its {@code toString} is for people, and {@link #toJson} for
 * scripts.
 *
 * @param healthy whether there is no problem
 * @param executors those that were reached
 * @param trial null if the all-reduce was not tried, or failed
 * @param problems what stops jobs from running, each with what to change
 * @param notes what only makes them slower
 */
public record PreflightReport(
    boolean healthy,
    List<Executor> executors,
    @Nullable Trial trial,
    List<String> problems,
    List<String> notes) {
  /**
   * One executor.
   *
   * @param address where other ranks dial it
   * @param sharedMemoryBytes free in {@code /dev/shm}
   * @param gpus the addresses that Spark gave it
   * @param backend the {@link org.xccl.Backend#describe description} of its backend
   * @param problem why it cannot run a rank, or null
   */
  public record Executor(
      String id,
      String host,
      String address,
      int slots,
      long sharedMemoryBytes,
      List<String> gpus,
      String backend,
      @Nullable String problem)
      implements Serializable {}

  /**
   * A short all-reduce, whose result was right.
   *
   * @param gigabytesPerSecond the buffer's size over the time of one call
   * @param slowestRank the one that took longest to swap that buffer with its neighbours
   */
  public record Trial(
      String backend,
      int ranks,
      String transport,
      long bytes,
      double gigabytesPerSecond,
      String slowestRank) {}

  public String toJson() {
    return new ObjectMapper().valueToTree(this).toPrettyString();
  }

  @Override
  public String toString() {
    List<String> lines = new ArrayList<>();
    for (Executor each : executors) {
      lines.add(
          String.format(
              Locale.ROOT,
              "Executor %s on %s (%s): slots %d, /dev/shm %d MiB, GPUs %s, %s",
              each.id,
              each.host,
              each.address,
              each.slots,
              each.sharedMemoryBytes >> 20,
              each.gpus.isEmpty() ? "none" : String.join(",", each.gpus),
              each.backend));
    }
    if (trial != null) {
      lines.add(
          String.format(
              Locale.ROOT,
              "All-reduce of %d MiB, %d ranks on %s, transport %s: %.2f GB/s",
              trial.bytes >> 20,
              trial.ranks,
              trial.backend,
              trial.transport,
              trial.gigabytesPerSecond));
      lines.add("Slowest: " + trial.slowestRank);
    }
    notes.forEach(note -> lines.add("Note: " + note));
    problems.forEach(problem -> lines.add("Problem: " + problem));
    lines.add(healthy ? "The cluster is ready." : "The cluster is not ready.");
    return String.join("\n", lines);
  }
}
