package org.xccl.gpu;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/** The program behind {@code plugin-check}: the contract suite on a vendor's plugin. */
public final class PluginCheck {
  private static final Duration TIME_LIMIT = Duration.ofMinutes(30);

  private PluginCheck() {}

  public static void main(String[] args) {
    String ranks = args.length == 2 ? args[1] : "2";
    if (args.length < 1 || args.length > 2 || !ranks.matches("[1-9]\\d?")) {
      System.err.println(
          "usage: plugin-check LIBRARY [RANKS]    RANKS is 1 to 99, and 2 by default");
      System.exit(2);
    }
    String library = Path.of(args[0]).toAbsolutePath().toString();
    ContractRun run;
    try (Ranks processes =
        Ranks.ours(new Layout(library, Integer.parseInt(ranks), false, Map.of()))) {
      run = ContractRun.on(processes, check -> true, Deadline.after(TIME_LIMIT));
    }
    run.summary().forEach(System.out::println);
    System.exit(run.outcome() == Findings.Outcome.PASSED ? 0 : 1);
  }
}
