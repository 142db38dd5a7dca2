package org.xccl.ml;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.xccl.Communicator;
import org.xccl.job.Savepoint;
import org.xccl.job.XcclContext;

/** In a rank: tells the driver how a fit is going, and what it could go on from. */
final class Journal {
  static final String LOSS = "loss";

  private static final long SECOND = 1_000_000_000;
  private static final int ITERATIONS_PER_SAVE = 10;

  /** Waiting this long for each number in a state keeps saving to a small share of the time. */
  private static final long NANOS_PER_NUMBER = 2000;

  private final boolean speaks;
  private final boolean reportsAll;
  private final Savepoint savepoint;
  private long reportedAt = System.nanoTime() - SECOND;
  private long savedAt = System.nanoTime();
  private int unsaved;
  private final List<String> warnings = new ArrayList<>();

  /** Without {@code reportsAll}, it reports once a second. */
  Journal(Communicator comm, Savepoint savepoint, boolean reportsAll) {
    this.speaks = comm.rank() == 0;
    this.savepoint = savepoint;
    this.reportsAll = reportsAll;
  }

  <S> Optional<S> restore(Class<S> type) {
    return savepoint.restore().map(bytes -> JavaSerialization.read(bytes, type));
  }

  /** Notes a reason to doubt the model, for the driver's log. */
  void warn(String warning) {
    warnings.add(warning);
  }

  List<String> warnings() {
    return List.copyOf(warnings);
  }

  /** Notes an iteration, after which the state has about {@code numbers} numbers. */
  void note(int iteration, double loss, long numbers, Supplier<Serializable> state) {
    if (!speaks) {
      return;
    }
    long now = System.nanoTime();
    if ((++unsaved >= ITERATIONS_PER_SAVE || now - savedAt >= SECOND)
        && now - savedAt >= numbers * NANOS_PER_NUMBER) {
      savepoint.save(JavaSerialization.write(state.get()));
      savedAt = now;
      unsaved = 0;
    }
    if (reportsAll || now - reportedAt >= SECOND) {
      XcclContext.get().report(iteration, Map.of(LOSS, loss));
      reportedAt = now;
    }
  }

  /** A collective: minimises from the start, or from where an earlier attempt got. */
  Minimum minimize(Communicator comm, Lbfgs optimiser, double[] start, Objective objective) {
    Minimum from = restore(Minimum.class).orElse(new Minimum(start, new double[0]));
    return optimiser
        .onIteration(new Recorder(from.objectiveHistory()))
        .resume(comm, from, objective);
  }

  private final class Recorder implements Lbfgs.Listener {
    private double[] history;

    Recorder(double[] earlier) {
      history = earlier.clone();
    }

    @Override
    public void iterated(int iteration, double objective, double[] point) {
      history = iteration < history.length ? history : Arrays.copyOf(history, 2 * iteration + 16);
      history[iteration] = objective;
      note(
          iteration,
          objective,
          point.length + iteration,
          () -> new Minimum(point, Arrays.copyOf(history, iteration + 1)));
    }
  }
}
