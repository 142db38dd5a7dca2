package org.xccl.gpu;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.xccl.contract.Check;
import org.xccl.contract.ContractSuite;

/**
 * The contract suite, run across processes.
 *
 * @param failed the reason, by the check's name
 * @param notRun the checks for which there was no time
 */
record ContractRun(int passed, Map<String, String> failed, List<String> notRun)
    implements Findings {
  static final List<Check> CHECKS = ContractSuite.checks(1);

  /** No check starts with less time than this, so that the deadline is not taken for a hang. */
  private static final Duration CHECK_TIME = Duration.ofSeconds(15);

  private static final int MOST_FAILURES = 5;

  static ContractRun on(Ranks ranks, Predicate<Check> wanted, Deadline deadline) {
    int passed = 0;
    Map<String, String> failed = new LinkedHashMap<>();
    List<String> notRun = new ArrayList<>();
    boolean joined = false;
    for (int index = 0; index < CHECKS.size(); index++) {
      Check check = CHECKS.get(index);
      if (!wanted.test(check) || (check.endsCommunicator() && ranks.all().size() == 1)) {
        continue;
      }
      if (deadline.isWithin(CHECK_TIME) || failed.size() == MOST_FAILURES) {
        notRun.add(check.name());
        continue;
      }
      try {
        if (!joined || check.endsCommunicator()) {
          ranks.join(deadline);
        }
        ranks.ask("check " + index, deadline);
        joined = !check.endsCommunicator();
        passed++;
      } catch (Failed e) {
        failed.put(check.name(), e.getMessage());
        joined = false;
        ranks.restart();
      }
    }
    return new ContractRun(passed, failed, notRun);
  }

  /** A few checks of each call, and of a failure. */
  static boolean isQuick(Check check) {
    return check
        .name()
        .matches(".*(small counts|every buffer kind|on a stream)|abort.*|group: first.*");
  }

  @Override
  public Outcome outcome() {
    return !failed.isEmpty()
        ? Outcome.FAILED
        : notRun.isEmpty() ? Outcome.PASSED : Outcome.INCOMPLETE;
  }

  @Override
  public List<String> summary() {
    List<String> lines = new ArrayList<>();
    lines.add(passed + " passed, " + failed.size() + " failed, " + notRun.size() + " not run");
    failed.forEach((name, reason) -> lines.add(name + ": " + reason));
    return lines;
  }
}
