package org.xccl.contract;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** The property tests: each call under each {@link Sweep} that applies to it. */
final class SweepChecks {
  private static final Set<CallKind> STAGED =
      Set.of(CallKind.ALL_REDUCE, CallKind.ALL_GATHER, CallKind.REDUCE_SCATTER);

  private SweepChecks() {}

  static List<Check> all(long seed) {
    List<Check> checks = new ArrayList<>();
    for (CallKind callKind : CallKind.values()) {
      checks.add(
          check(
              seed,
              callKind,
              callKind.reduces() ? "every type and op" : "every type",
              Sweep::typesAndOps));
      checks.add(check(seed, callKind, "small counts", Sweep::smallCounts));
      checks.add(check(seed, callKind, "sizes around each threshold", Sweep::thresholds));
      if (callKind != CallKind.ALL_GATHER_BYTES) {
        checks.add(check(seed, callKind, "every buffer kind", Sweep::bufferKinds));
      }
      if (callKind.reduces()) {
        checks.add(check(seed, callKind, "inexact values and NaN", Sweep::inexactAndNaN));
      }
      if (STAGED.contains(callKind)) {
        checks.add(check(seed, callKind, "20 MiB of arrays", Sweep::staged));
      }
    }
    return checks;
  }

  private static Check check(long seed, CallKind callKind, String property, Consumer<Sweep> sweep) {
    String name = callKind.title() + ": " + property;
    return new Check(
        name,
        false,
        comm ->
            sweep.accept(
                new Sweep(comm, callKind, 31 * (31 * seed + name.hashCode()) + comm.size())));
  }
}
