package org.xccl.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.xccl.gpu.Findings.Outcome;

/**
 * Decides what to run on this host, and in which order. {@code integration-tests/gpu/gpu-check}
 * starts it.
 */
public final class GpuCheck {
  private static final String USAGE =
      "usage: gpu-check [--report FILE] [--minutes N] [--quick | --host-share]";
  private static final String GPU_COUNT = "spark.worker.resource.gpu.amount=";

  /** Kept back from the limit, to end the last processes. */
  private static final Duration WIND_DOWN = Duration.ofSeconds(15);

  /** The folder that {@code gpu-check --pack} makes. */
  private final Path kit;

  private Path reportFile = Path.of("gpu-check.json");
  private Duration limit = Duration.ofMinutes(8);
  private boolean quick;
  private boolean hostShare;

  private GpuCheck(Deque<String> args) {
    kit = Path.of(args.remove());
    while (!args.isEmpty()) {
      String option = args.remove();
      if (option.equals("--quick")) {
        quick = true;
      } else if (option.equals("--host-share")) {
        hostShare = true;
      } else if (option.equals("--report") && !args.isEmpty()) {
        reportFile = Path.of(args.remove());
      } else if (option.equals("--minutes") && String.valueOf(args.peek()).matches("[1-9]\\d?")) {
        limit = Duration.ofMinutes(Long.parseLong(args.remove()));
      } else {
        throw new IllegalArgumentException(USAGE);
      }
    }
  }

  public static void main(String[] args) {
    try {
      System.exit(new GpuCheck(new ArrayDeque<>(List.of(args))).run().exitStatus);
    } catch (IllegalArgumentException | IOException e) {
      System.err.println("gpu-check cannot start: " + e.getMessage());
      System.exit(2);
    }
  }

  private Outcome run() throws IOException {
    Deadline end = Deadline.after(limit.minus(WIND_DOWN));
    List<String> cluster = clusterSettings();
    int gpus =
        cluster.stream()
            .filter(line -> line.startsWith(GPU_COUNT))
            .mapToInt(line -> Integer.parseInt(line.substring(GPU_COUNT.length())))
            .sum();
    Files.writeString(reportFile, ""); // so that a bad path is found now
    Report report = new Report(reportFile, quick);
    Path peer = kit.resolve("nccl-peer");
    Layout each = Layout.oneEach(gpus);
    if (report.run("host", "" + each, () -> Host.describe(each, share(end, 10)))
        == Outcome.FAILED) {
      return report.finish();
    }
    if (hostShare) {
      report.run(
          "benchmark", "" + each, () -> Benchmark.on(each, peer, Benchmark.Effort.HOST_SHARE, end));
      return report.finish();
    }
    // One rank skips most of NCCL.
    Layout several = gpus > 1 ? each : Layout.twoOnOneGpu();
    List<Layout> layouts = gpus > 1 ? List.of(each) : List.of(each, several);
    report.run("spark", "" + each, () -> SparkRun.on(cluster, gpus, share(end, 40)));
    List<FaultRun.Fault> faults = quick ? FaultRun.Fault.QUICK : FaultRun.Fault.ALL;
    report.run("faults", "" + several, () -> FaultRun.on(several, faults, share(end, 40)));
    Benchmark.Effort effort = quick ? Benchmark.Effort.QUICK : Benchmark.Effort.FULL;
    for (Layout layout : layouts) {
      report.run(
          "benchmark", "" + layout, () -> Benchmark.on(layout, peer, effort, share(end, 30)));
    }
    // These come last because they can stop early, and so use whatever time is left.
    for (Layout layout : layouts) {
      report.run("contract", "" + layout, () -> contract(layout, end));
    }
    return report.finish();
  }

  /** So that a step that hangs leaves time for the others. */
  private Deadline share(Deadline end, int percent) {
    return end.atMost(limit.multipliedBy(percent).dividedBy(100));
  }

  private ContractRun contract(Layout layout, Deadline deadline) {
    try (Ranks ranks = Ranks.ours(layout)) {
      return ContractRun.on(ranks, check -> !quick || ContractRun.isQuick(check), deadline);
    }
  }

  private List<String> clusterSettings() throws IOException {
    Process script =
        new ProcessBuilder(kit.resolve("local-gpu-cluster").toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(script.getInputStream().readAllBytes(), UTF_8);
    if (script.onExit().join().exitValue() != 0) {
      throw new IOException(output.strip());
    }
    return output.lines().toList();
  }
}
