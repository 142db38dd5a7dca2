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
   */
  record Row(Form form, int bytes, double ours, double peer) {
    @JsonProperty
    boolean meetsTarget() {
      if (form == Form.HOST) {
        return peer / ours >= 0.8;
      }
      return bytes >= MIB ? ours <= 1.03 * peer : ours <= peer + 2;
    }
  }

  /**
   * What to measure, and for how long.
   *
   * @param runsKernels false if kernels do nothing, so that sums are wrong and copies mean nothing
   */
  record Effort(
      int largestBytes,
      int rounds,
      double roundSeconds,
      double warmUpSeconds,
      boolean runsKernels) {
    static final Effort FULL = new Effort(128 * MIB, 7, 0.03, 4, true);
    static final Effort QUICK = new Effort(MIB, 1, 0.002, 0, true);
    static final Effort HOST_SHARE = new Effort(64 << 10, 31, 0.03, 12, false);

    List<Form> forms() {
      return runsKernels ? List.of(Form.values()) : List.of(Form.QUEUED, Form.WAITED);
    }
  }

  static Benchmark on(Layout layout, Path peer, Effort effort, Deadline deadline) {
    try (Ranks ours = Ranks.ours(layout);
        Ranks theirs = new Ranks(layout.ranks(), rank -> layout.startPeer(rank, peer))) {
      List<Ranks> contenders = List.of(ours, theirs);
      contenders.forEach(ranks -> ranks.join(deadline));
      // For the JIT compiler. The forms take turns, so that none later deoptimises another's
      // compiled code.
      Deadline warm = Deadline.after(Duration.ofMillis((long) (1000 * effort.warmUpSeconds)));
      for (int turn = 0; !warm.isWithin(Duration.ZERO); turn++) {
        Form form = effort.forms().get(turn % effort.forms().size());
        Cell cell = new Cell(form, SIZES.get(turn / effort.forms().size() % 2), effort, deadline);
        cell.time(ours, cell.callsFor(ours, effort.roundSeconds));
      }
      List<Row> rows = new ArrayList<>();
      for (int bytes : SIZES) {
        for (Form form : effort.forms()) {
          // The time of a short copy says nothing of bandwidth.
          if (bytes > effort.largestBytes || (form == Form.HOST && bytes < MIB)) {
            continue;
          }
          if (deadline.isWithin(ROW_TIME)) {
            return new Benchmark(rows, false);
          }
          rows.add(new Cell(form, bytes, effort, deadline).measure(contenders));
        }
      }
      return new Benchmark(rows, true);
    }
  }

  private record Cell(Form form, int bytes, Effort effort, Deadline deadline) {
    Row measure(List<Ranks> contenders) {
      // All make as many calls, so that the last wait weighs the same on each.
      int calls = callsFor(contenders.get(0), effort.roundSeconds);
      contenders.stream().skip(1).forEach(ranks -> time(ranks, 1));
      double[][] seconds = new double[contenders.size()][effort.rounds];
      for (int round = 0; round < effort.rounds; round++) {
        for (int i = 0; i < seconds.length; i++) {
          seconds[i][round] = time(contenders.get(i), calls);
        }
      }
      return new Row(form, bytes, micros(seconds[0]), micros(seconds[1]));
    }

    /** The first call of a size may set up connections, so it is not the one that counts. */
    int callsFor(Ranks ranks, double seconds) {
      time(ranks, 1);
      return callsIn(seconds, time(ranks, callsIn(seconds, time(ranks, 3))));
    }

    private static int callsIn(double seconds, double secondsPerCall) {
      return (int) Math.max(1, Math.min(MOST_CALLS, seconds / secondsPerCall));
    }

    double time(Ranks ranks, int calls) {
      return ranks.ask(RankProgram.time(form, bytes, calls, effort.runsKernels), deadline).stream()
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
    lines.add("form         bytes    ours, us       C, us  target");
    for (Row row : rows) {
      lines.add(
          String.format(
              Locale.ROOT,
              "%-7s %10d %11.2f %11.2f  %s",
              row.form,
              row.bytes,
              row.ours,
              row.peer,
              row.meetsTarget() ? "met" : "missed"));
    }
    return lines;
  }
}
