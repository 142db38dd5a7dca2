package org.xccl.contract;

import java.util.List;
import java.util.stream.Stream;

/** The one suite that gives calls the same meaning on every backend. */
public final class ContractSuite {
  private ContractSuite() {}

  /** Every rank must pass the same seed, and run the same checks in the same order. */
  public static List<Check> checks(long seed) {
    return Stream.of(
            SweepChecks.all(seed),
            ArrayChecks.all(seed),
            OrderingChecks.all(),
            GroupingChecks.all(seed),
            ArgumentChecks.all(),
            FailureChecks.all(seed))
        .flatMap(List::stream)
        .map(check -> new Check(check.name(), check.endsCommunicator(), located(check, seed)))
        .toList();
  }

  private static Check.Body located(Check check, long seed) {
    return comm ->
        Expect.within(
            () ->
                "Seed %d, rank %d of %d on %s, %s"
                    .formatted(seed, comm.rank(), comm.size(), comm.backend(), check.name()),
            () -> check.body().run(comm));
  }
}
