package org.xccl.contract;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** The property tests: each call under each {@link Sweep} that applies to it. */
final class SweepChecks {
  private static final Set<Exercise> STAGED =
      Set.of(Exercise.ALL_REDUCE, Exercise.ALL_GATHER, Exercise.REDUCE_SCATTER);

  private SweepChecks() {}

  static List<Check> all(long seed) {
    List<Check> checks = new ArrayList<>();
    for (Exercise exercise : Exercise.values()) {
      checks.add(
          check(
              seed,
              exercise,
              exercise.reduces() ? "every type and op" : "every type",
              Sweep::typesAndOps));
      checks.add(check(seed, exercise, "small counts", Sweep::smallCounts));
      checks.add(check(seed, exercise, "sizes around each threshold", Sweep::thresholds));
      if (exercise != Exercise.ALL_GATHER_BYTES) {
        checks.add(check(seed, exercise, "every buffer kind", Sweep::bufferKinds));
      }
      if (exercise.reduces()) {
        checks.add(check(seed, exercise, "inexact values and NaN", Sweep::inexactAndNaN));
      }
      if (STAGED.contains(exercise)) {
        checks.add(check(seed, exercise, "20 MiB of arrays", Sweep::staged));
      }
    }
    return checks;
  }

  private static Check check(long seed, Exercise exercise, String property, Consumer<Sweep> sweep) {
    String name = exercise.title() + ": " + property;
    return new Check(
        name,
        false,
        comm ->
            sweep.accept(
                new Sweep(comm, exercise, 31 * (31 * seed + name.hashCode()) + comm.size())));
  }
}
