package org.xccl.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * A Spark application in a process of its own, which times fits on request. It has one executor
 * with two cores. An application cannot change {@code spark.task.cpus}, and a JVM holds only one.
 */
final class FitDriver implements AutoCloseable {
  private static final String LOAD = "load";
  private static final String FIT = "fit";

  private final Process process;
  private final PrintWriter requests;
  private final BufferedReader answers;

  FitDriver(int taskCpus) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(ProcessHandle.current().info().command().orElseThrow());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of("-Dspark.task.cpus=" + taskCpus, FitDriver.class.getName()));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    requests = new PrintWriter(process.outputWriter(UTF_8), true);
    answers = process.inputReader(UTF_8);
  }

  /** Caches the case's data, in place of any other. */
  void load(FitCase fit) throws IOException {
    ask(LOAD, fit);
  }

  /** Returns the seconds that a fit of the loaded data takes. */
  double time(FitCase fit) throws IOException {
    return ask(FIT, fit);
  }

  private double ask(String verb, FitCase fit) throws IOException {
    requests.println(verb + " " + fit.name());
    String answer = answers.readLine();
    if (answer == null) {
      throw new IOException("A driver ended when it was asked to " + verb + " " + fit.name() + ".");
    }
    return Double.parseDouble(answer);
  }

  @Override
  public void close() {
    requests.close();
    process.onExit().join();
  }

  public static void main(String[] args) throws IOException {
    try (SparkSession spark =
        SparkSession.builder()
            .master("local-cluster[1,2,4096]")
            .appName("cores benchmark")
            .config("spark.executor.memory", "4g")
            .config("spark.ui.enabled", false)
            .getOrCreate()) {
      BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      FitData loaded = null;
      Dataset<Row> data = spark.emptyDataFrame();
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        String[] words = line.split(" ", 2);
        FitCase fit =
            FitCase.all().stream()
                .filter(each -> each.name().equals(words[1]))
                .findAny()
                .orElseThrow();
        long start = System.nanoTime();
        if (words[0].equals(FIT)) {
          fit.xccl().fit(data);
        } else if (fit.data() != loaded) {
          data.unpersist(true);
          loaded = fit.data();
          data = loaded.cache(spark);
        }
        System.out.println((System.nanoTime() - start) / 1e9);
      }
    }
  }
}
