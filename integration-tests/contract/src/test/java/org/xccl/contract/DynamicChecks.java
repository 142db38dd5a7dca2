package org.xccl.contract;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicTest;
import org.xccl.Backend;
import org.xccl.CommunicatorOptions;

/** Turns the contract's checks into JUnit's dynamic tests, for any backend. */
public final class DynamicChecks {
  /** Set the property {@code xccl.seed} to try other cases, or to repeat a failure. */
  public static final long SEED = Long.getLong("xccl.seed", 1);

  private final Backend backend;
  private final List<CommunicatorOptions> options;
  private @Nullable ThreadRanks shared;

  private DynamicChecks(Backend backend, List<CommunicatorOptions> options) {
    this.backend = backend;
    this.options = options;
  }

  /** One test for each check, on as many threads as there are options. */
  public static DynamicContainer of(
      String name, Backend backend, List<CommunicatorOptions> options, List<Check> checks) {
    DynamicChecks runner = new DynamicChecks(backend, options);
    return DynamicContainer.dynamicContainer(
        name,
        checks.stream()
            .filter(check -> options.size() > 1 || !check.endsCommunicator())
            .map(check ->
                DynamicTest.dynamicTest(
                    check.name(), () -> Expect.within(() -> name, () -> runner.run(check))))
            .onClose(runner::closeShared));
  }

  private void run(Check check) {
    if (check.endsCommunicator()) {
      ThreadRanks.run(backend, options, check.body());
      return;
    }
    if (shared == null) {
      shared = ThreadRanks.join(backend, options);
    }
    try {
      shared.run(check.body());
    } catch (AssertionError e) {
      closeShared(); // it has been aborted, and the next check is not to blame
      throw e;
    }
  }

  private void closeShared() {
    ThreadRanks ranks = shared;
    shared = null;
    if (ranks != null) {
      ranks.close();
    }
  }
}
