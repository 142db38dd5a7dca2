package org.xccl.gpu;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * Times our all-reduce beside the C peer's. Their rounds alternate, so that drift in clocks or load
 * touches all alike, and each figure is the median round of the slowest rank. Speed is reported
 * against its target, but fails nothing.
 *
 * @param complete false if time ran out before the largest size
 */
record Benchmark(List<Row> rows, boolean complete) implements Findings {
  private static final int MIB = 1 << 20;
  private static final List<Integer> SIZES =
      List.of(64, 4 << 10, 64 << 10, MIB, 16 * MIB, 128 * MIB);
  private static final int MOST_CALLS = 20_000;
  private static final Duration ROW_TIME = Duration.ofSeconds(10);

  /**
   * Microseconds for one call.
   *
   * @param peer with NCCL's default, blocking communicator; for {@link Form#HOST}, the two copies
   * @param nonblockingPeer with the kind of communicator that we use, which can be aborted
   */
  record Row(Form form, int bytes, double ours, double peer, double nonblockingPeer) {
    private boolean meetsTargetAgainst(double theirs) {
      if (form == Form.HOST) {
        return theirs / ours >= 0.8;
      }
      return bytes >= MIB ? ours <= 1.03 * theirs : ours <= theirs + 2;
    }

    @JsonProperty
    boolean meetsTarget() {
      return meetsTargetAgainst(peer);
    }

    @JsonProperty
    boolean meetsTargetAgainstNonblocking() {
      return meetsTargetAgainst(nonblockingPeer);
    }
  }

  /** How long to measure. */
  record Effort(int largestBytes, int rounds, double roundSeconds, double warmUpSeconds) {
    static final Effort FULL = new Effort(128 * MIB, 7, 0.03, 0.5);
    static final Effort QUICK = new Effort(MIB, 1, 0.002, 0);
  }

  static Benchmark on(Layout layout, Path peer, Effort effort, Deadline deadline) {
    try (Ranks ours = Ranks.ours(layout);
        Ranks blocking = new Ranks(layout.ranks(), rank -> layout.startPeer(rank, peer, true));
        Ranks nonblocking =
            new Ranks(layout.ranks(), rank -> layout.startPeer(rank, peer, false))) {
      List<Ranks> contenders = List.of(ours, blocking, nonblocking);
      contenders.forEach(ranks -> ranks.join(deadline));
      for (Form form : Form.values()) {
        // For the JIT compiler.
        Cell cell = new Cell(form, SIZES.get(0), deadline);
        cell.time(ours, cell.callsFor(ours, effort.warmUpSeconds));
      }
      List<Row> rows = new ArrayList<>();
      for (int bytes : SIZES) {
        for (Form form : Form.values()) {
          // The time of a short copy says nothing of bandwidth.
          if (bytes > effort.largestBytes || (form == Form.HOST && bytes < MIB)) {
            continue;
          }
          if (deadline.isWithin(ROW_TIME)) {
            return new Benchmark(rows, false);
          }
          rows.add(new Cell(form, bytes, deadline).measure(contenders, effort));
        }
      }
      return new Benchmark(rows, true);
    }
  }

  private record Cell(Form form, int bytes, Deadline deadline) {
    Row measure(List<Ranks> contenders, Effort effort) {
      // All make as many calls, so that the last wait weighs the same on each.
      int calls = callsFor(contenders.get(0), effort.roundSeconds);
      contenders.stream().skip(1).forEach(ranks -> time(ranks, 1));
      double[][] seconds = new double[contenders.size()][effort.rounds];
      for (int round = 0; round < effort.rounds; round++) {
        for (int i = 0; i < seconds.length; i++) {
          seconds[i][round] = time(contenders.get(i), calls);
        }
      }
      return new Row(form, bytes, micros(seconds[0]), micros(seconds[1]), micros(seconds[2]));
    }

    /** The first call of a size may set up connections, so it is not the one that counts. */
    int callsFor(Ranks ranks, double seconds) {
      time(ranks, 1);
      return (int) Math.max(1, Math.min(MOST_CALLS, seconds / time(ranks, 3)));
    }

    double time(Ranks ranks, int calls) {
      return ranks.ask("time " + form + " " + bytes + " " + calls, deadline).stream()
          .mapToDouble(Double::parseDouble)
          .max()
          .orElseThrow();
    }

    private static double micros(double[] rounds) {
      return Math.round(1e8 * Arrays.stream(rounds).sorted().toArray()[rounds.length / 2]) / 100.0;
    }
  }

  @Override
  public Outcome outcome() {
    return complete ? Outcome.PASSED : Outcome.INCOMPLETE;
  }

  @Override
  public List<String> summary() {
    List<String> lines = new ArrayList<>();
    lines.add("form         bytes    ours, us       C, us  target  C nonblocking  target");
    for (Row row : rows) {
      lines.add(
          String.format(
              Locale.ROOT,
              "%-7s %10d %11.2f %11.2f  %-6s %14.2f  %s",
              row.form,
              row.bytes,
              row.ours,
              row.peer,
              row.meetsTarget() ? "met" : "missed",
              row.nonblockingPeer,
              row.meetsTargetAgainstNonblocking() ? "met" : "missed"));
    }
    return lines;
  }
}
