package org.xccl.job;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.XcclPeerLostException;
import org.xccl.XcclTimeoutException;
import org.xccl.common.Preconditions;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.preflight.AllReduceProbe;
import org.xccl.job.preflight.ExecutorProbe;
import org.xccl.job.shim.MissingInternalException;

/**
 * Checks that a cluster can run collectives, and says what to change where it cannot. In a shell,
 * print {@code Preflight.check(sc)}; or give this jar to {@code spark-submit}.
 */
public final class Preflight {
  private static final String USAGE =
      "usage: spark-submit [Spark's options] spark-xccl.jar [--json]\n"
          + "The exit status is 0 for a healthy cluster, 1 for problems, and 2 for a wrong"
          + " argument.";

  /** A check is worth more if it ends soon, so these replace the defaults that suit real jobs. */
  private static final Map<String, String> SHORT_LIMITS =
      Map.of(
          ConfigEntry.TIMEOUT.key(),
          "30s",
          ConfigEntry.START_TIMEOUT.key(),
          "45s",
          ConfigEntry.MAX_ATTEMPTS.key(),
          "1");

  private final SparkContext context;
  private final List<String> problems = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private List<PreflightReport.Executor> executors = List.of();
  private PreflightReport.@Nullable Trial trial;

  private Preflight(SparkContext context) {
    this.context = context;
  }

  /** Runs two short jobs. It throws nothing for a fault in the cluster: the report has it. */
  public static PreflightReport check(SparkContext context) {
    Preflight check = new Preflight(Preconditions.notNull(context, "context"));
    try {
      check.run();
    } catch (XcclException | IllegalArgumentException e) {
      check.problems.add(e.getMessage() + advice(e));
    } catch (LinkageError e) {
      check.problems.add(
          String.valueOf(MissingInternalException.behind(e).orElseThrow(() -> e).getMessage()));
    }
    return new PreflightReport(
        check.problems.isEmpty(),
        check.executors,
        check.trial,
        List.copyOf(check.problems),
        List.copyOf(check.notes));
  }

  public static void main(String[] args) {
    boolean json = List.of(args).equals(List.of("--json"));
    if (args.length > 0 && !json) {
      System.err.println(USAGE);
      System.exit(2);
    }
    PreflightReport report;
    try (JavaSparkContext spark =
        new JavaSparkContext(new SparkConf().setIfMissing("spark.app.name", "xccl preflight"))) {
      report = check(spark.sc());
    }
    System.out.println(json ? report.toJson() : report);
    System.exit(report.healthy() ? 0 : 1);
  }

  private void run() {
    Map<String, String> limits = new HashMap<>(SHORT_LIMITS);
    limits.keySet().removeIf(context.getConf()::contains);
    JobConfig config = JobConfig.of(context.getConf(), limits);
    executors = ExecutorProbe.of(context, config);
    executors.forEach(this::examine);
    if (problems.isEmpty()) {
      trial = AllReduceProbe.of(context, config);
      if (trial.backend().equals("cpu")
          && trial.transport().startsWith("TCP")
          && config.valueOf(ConfigEntry.SHARED_MEMORY)
          && executors.stream().map(PreflightReport.Executor::host).distinct().count()
              < trial.ranks()) {
        notes.add(
            "Ranks on one host use TCP, which is slower than shared memory. Run them as one user in"
                + " one container, with a /dev/shm.");
      }
    }
  }

  private void examine(PreflightReport.Executor executor) {
    String name = "Executor " + executor.id() + " (" + executor.host() + ")";
    if (executor.problem() != null) {
      problems.add(name + ": " + executor.problem());
    }
    if (executor.sharedMemoryBytes() < 256 << 20) {
      notes.add(
          name
              + " has "
              + (executor.sharedMemoryBytes() >> 20)
              + " MiB free in /dev/shm, so large buffers will be slower. Enlarge it with Docker's"
              + " --shm-size, or a Memory emptyDir on Kubernetes.");
    }
  }

  private static String advice(RuntimeException failure) {
    Throwable cause = failure.getCause();
    return cause instanceof XcclTimeoutException || cause instanceof XcclPeerLostException
        ? " Executors must reach each other at the addresses in this report. Set SPARK_LOCAL_IP on"
            + " any that has the wrong one; behind a firewall, open a range of ports and give it"
            + " in "
            + ConfigEntry.PORTS.key()
            + "."
        : "";
  }
}
