package org.xccl.benchmarks;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;
import java.util.stream.Stream;
import org.xccl.ElementType;
import org.xccl.ReduceOp;

/**
 * Turns a folder of JSON lines into results.json, report.md and charts. A ratio is the peer's time
 * over ours, so more is better.
 *
 * <p>A virtual machine's cores may move between dies, which changes every time severalfold. So the
 * median rounds are compared, and for the all-reduce each side's best round too.
 */
public final class Report {
  private static final String MPI = "openmpi|mpich";
  private static final String EITHER_FORM = "all_reduce(_in_place)?";
  private static final String IN_PLACE = "all_reduce_in_place";
  private static final List<String> MEMORIES = List.of("arrays", "buffers");

  private final Results results;

  private final Results fastest;

  private Report(List<Measurement> measurements) {
    results = new Results(measurements, Timing::median);
    fastest = new Results(measurements, rounds -> Arrays.stream(rounds).min().orElseThrow());
  }

  public static void main(String[] args) throws IOException {
    Path folder = Path.of(args[0]);
    List<Measurement> measurements = new ArrayList<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*.jsonl")) {
      for (Path file : files) {
        measurements.addAll(
            Measurement.JSON
                .readerFor(Measurement.class)
                .<Measurement>readValues(file.toFile())
                .readAll());
      }
    }
    Report report = new Report(measurements);
    Measurement.JSON
        .writerWithDefaultPrettyPrinter()
        .writeValue(folder.resolve("results.json").toFile(), measurements);
    report.allReduce().draw(folder.resolve("all-reduce.png"));
    report.jobs().draw(folder.resolve("jobs.png"));
    String text = report.markdown();
    Files.writeString(folder.resolve("report.md"), text);
    System.out.print(text);
  }

  private String markdown() {
    return String.join(
        "",
        allReduce().markdown(false),
        times().markdown(false),
        otherCollectives().markdown(true),
        tcp().markdown(true),
        crowds().markdown(true),
        types(),
        beyond().markdown(false),
        odd().markdown(false),
        fused().markdown(false),
        jobs().markdown(false),
        loop().markdown(false),
        input(),
        fits(),
        network().markdown(false),
        singleFigures());
  }

  private SortedMap<Long, Double> ratio(
      int ranks, String us, String ourWork, String peers, String theirWork) {
    return Results.speedUp(results.best(us, ranks, ourWork), results.best(peers, ranks, theirWork));
  }

  private Table allReduce() {
    Table table = new Table("All-reduce, times the best MPI");
    for (String memory : MEMORIES) {
      table.row(memory + ", in place", ratio(2, "xccl " + memory, IN_PLACE, MPI, EITHER_FORM));
      table.row(
          memory + ", in place, best rounds",
          Results.speedUp(
              fastest.best("xccl " + memory, 2, IN_PLACE), fastest.best(MPI, 2, EITHER_FORM)));
      table.row(
          memory + ", out of place", ratio(2, "xccl " + memory, "all_reduce", MPI, "all_reduce"));
    }
    return table;
  }

  private Table times() {
    Table table =
        new Table("All-reduce in place, µs")
            .row("best MPI, either form", results.best(MPI, 2, EITHER_FORM));
    MEMORIES.forEach(memory -> table.row(memory, results.best("xccl " + memory, 2, IN_PLACE)));
    table.row("one `memcpy` on each rank", results.best(MPI, 2, "copy"));
    MEMORIES.forEach(memory ->
        table.row(
            memory + ", in `memcpy`s",
            Results.speedUp(
                results.best(MPI, 2, "copy").tailMap(64L << 10),
                results.best("xccl " + memory, 2, IN_PLACE))));
    return table;
  }

  private Table otherCollectives() {
    Table table = new Table("Times the best MPI");
    for (String work :
        List.of("broadcast", "reduce", "all_gather", "reduce_scatter", "send_recv")) {
      MEMORIES.forEach(memory ->
          table.row(
              work.replace('_', '-') + ", " + memory, ratio(2, "xccl " + memory, work, MPI, work)));
    }
    return table;
  }

  private Table tcp() {
    Table table = new Table("All-reduce in place over TCP");
    MEMORIES.forEach(memory ->
        table.row(
            memory + ", times Open MPI",
            ratio(2, "xccl-tcp " + memory, IN_PLACE, "openmpi-tcp", EITHER_FORM)));
    return table
        .row("arrays, times Gloo", ratio(2, "xccl-tcp arrays", IN_PLACE, "gloo", IN_PLACE))
        .row(
            "time with TLS over time without",
            ratio(2, "xccl-tcp arrays", IN_PLACE, "xccl-tls arrays", IN_PLACE));
  }

  private Table crowds() {
    Table table = new Table("All-reduce in place, times Open MPI");
    for (int ranks : List.of(3, 4, 5, 8)) {
      MEMORIES.forEach(memory ->
          table.row(
              ranks + " ranks, " + memory,
              ratio(ranks, "xccl " + memory, IN_PLACE, "openmpi", EITHER_FORM)));
    }
    return table;
  }

  private Table beyond() {
    Table table = new Table("All-reduce in place");
    MEMORIES.forEach(memory ->
        table.row(
            "other JDK, " + memory + ", times the best MPI",
            ratio(2, "xccl-other-jdk " + memory, IN_PLACE, MPI, EITHER_FORM)));
    return table.row(
        "speed in a JVM that has used every type and op, over a fresh one's",
        ratio(2, "used JVM", IN_PLACE, "fresh JVM", IN_PLACE));
  }

  private Table odd() {
    Table table = new Table("All-reduce in place, times the best MPI");
    MEMORIES.forEach(memory ->
        table.row(
            memory, ratio(2, "xccl-odd " + memory, IN_PLACE, "(" + MPI + ")-odd", EITHER_FORM)));
    return table;
  }

  private Table fused() {
    return new Table("Fused all-reduce")
        .row(
            "time of 200 arrays over one of their total size",
            ratio(2, "one buffer", "fused", "200 tensors", "fused"));
  }

  private Table jobs() {
    return new Table("Whole jobs, times Spark's own")
        .row("allReduce, beside treeReduce", ratio(2, "xccl", "allReduce", "spark", "allReduce"))
        .row("aggregate, beside treeReduce", ratio(2, "xccl", "aggregate", "spark", "aggregate"))
        .row("allGather, beside collect", ratio(2, "xccl", "allGather", "spark", "allGather"));
  }

  private Table loop() {
    Table table =
        new Table("Inside and around `run`")
            .row(
                "a loop's step, times `treeAggregate` and broadcast",
                ratio(2, "xccl", "loop step", "spark", "loop step"));
    for (String work : List.of("empty run, cached input", "empty run, uncached input")) {
      table.row(work + ": its time over an empty job's", ratio(2, "spark", work, "xccl", work));
    }
    return table;
  }

  private Table network() {
    Table table = new Table("All-reduce on the shaped network, µs");
    List.of(8, 16, 32)
        .forEach(
            ranks -> table.row(ranks + " hosts", results.best("xccl shaped", ranks, "all_reduce")));
    return table;
  }

  private String types() {
    List<String> ops = Stream.of(ReduceOp.values()).map(ReduceOp::name).toList();
    StringBuilder rows = new StringBuilder();
    for (ElementType type : ElementType.values()) {
      List<String> cells =
          ops.stream()
              .map(op ->
                  results.best(op, 2, ".*: " + type).values().stream()
                      .map(Table::round)
                      .collect(joining()))
              .toList();
      rows.append(
          String.join("", cells).isEmpty() ? "" : Table.line(type.name(), cells.stream(), null));
    }
    return Table.headed("Time for each element, over a float32 sum's", ops, rows);
  }

  private String input() {
    StringBuilder rows = new StringBuilder();
    for (String input : InputBenchmark.INPUTS) {
      double storing = figure("xccl", "storing, " + input);
      Stream<Double> micros =
          Stream.of(
              storing,
              figure("spark", "storing, " + input),
              figure("xccl", "epoch, " + input),
              figure("xccl", "epoch, cached, " + input));
      if (!Double.isNaN(storing)) {
        rows.append(Table.line(input, micros.map(time -> Table.round(time / 1000)), null));
      }
    }
    return Table.headed(
        "Input, ms",
        List.of("a job that only stores it", "Spark caching it", "an epoch", "an epoch if cached"),
        rows);
  }

  private String fits() {
    StringBuilder rows = new StringBuilder();
    for (Measurement ours : results.all()) {
      if (ours.peer().equals("xccl") && ours.work().startsWith("seconds of ")) {
        String fit = ours.work().substring("seconds of ".length());
        double theirs = figure("mllib", ours.work());
        rows.append(
            Table.line(
                fit,
                Stream.of(
                    Table.round(theirs),
                    Table.round(ours.value()),
                    Table.round(theirs / ours.value()),
                    String.format(
                        Locale.ROOT,
                        "%.0f, %.0f",
                        figure("mllib", "iterations of " + fit),
                        figure("xccl", "iterations of " + fit)),
                    String.format(
                        Locale.ROOT,
                        "%.4f",
                        figure("xccl", "loss of " + fit) / figure("mllib", "loss of " + fit))),
                null));
      }
    }
    return Table.headed(
        "Fit",
        List.of(
            "MLlib, s",
            "ours, s",
            "times MLlib",
            "iterations: MLlib's, ours",
            "our loss over MLlib's"),
        rows);
  }

  private double figure(String peer, String work) {
    return results.best(peer, 2, work).getOrDefault(0L, Double.NaN);
  }

  private String singleFigures() {
    return results.all().stream()
        .filter(
            each -> each.peer().equals("xccl") && each.work().matches("(cold|bytes|percent) .*"))
        .map(each ->
            "- "
                + each.work()
                + (each.bytes() > 0 ? " (" + each.bytes() + " B)" : "")
                + ": "
                + Table.round(each.value())
                + "\n")
        .collect(joining());
  }
}
