package org.xccl.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;

/**
 * Times whole fits as one rank on two cores, beside two ranks on one core each, and prints a table
 * of the medians. The two layouts take turns, so a change in the machine's speed affects both.
 */
public final class CoresBenchmark {
  /** Each estimator and solver once, on the generated data sets that take more than a moment. */
  private static final String DEFAULT_CASES = "dense|sparse|ten-classes";

  private static final double WARM_UP_SECONDS = 4;
  private static final double TIMED_SECONDS = 5;
  private static final int MIN_TURNS = 3;

  private CoresBenchmark() {}

  /** The argument is a pattern that picks cases by name. */
  public static void main(String[] args) throws IOException {
    String pattern = args.length > 0 && !args[0].isEmpty() ? args[0] : DEFAULT_CASES;
    List<FitCase> cases =
        FitCase.matching(pattern).values().stream().flatMap(List::stream).toList();
    try (FitDriver threads = new FitDriver(2);
        FitDriver ranks = new FitDriver(1)) {
      System.out.println(
          "| fit | one rank on two cores, s | two ranks on one core each, s | ratio |");
      System.out.println("| --- | --: | --: | --: |");
      for (FitCase each : cases) {
        threads.load(each);
        ranks.load(each);
        takeTurns(each, threads, ranks, WARM_UP_SECONDS, 1);
        Medians seconds = takeTurns(each, threads, ranks, TIMED_SECONDS, MIN_TURNS);
        System.out.printf(
            Locale.ROOT,
            "| %s | %.3f | %.3f | %.2f |%n",
            each.name(),
            seconds.threads,
            seconds.ranks,
            seconds.threads / seconds.ranks);
      }
    }
  }

  private record Medians(double threads, double ranks) {}

  private static Medians takeTurns(
      FitCase fit, FitDriver threads, FitDriver ranks, double seconds, int minTurns)
      throws IOException {
    DoubleStream.Builder ofThreads = DoubleStream.builder();
    DoubleStream.Builder ofRanks = DoubleStream.builder();
    long start = System.nanoTime();
    for (int turn = 0; turn < minTurns || System.nanoTime() - start < seconds * 1e9; turn++) {
      ofThreads.add(threads.time(fit));
      ofRanks.add(ranks.time(fit));
    }
    return new Medians(
        Timing.median(ofThreads.build().toArray()), Timing.median(ofRanks.build().toArray()));
  }
}
