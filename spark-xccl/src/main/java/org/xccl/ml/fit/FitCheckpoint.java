package org.xccl.ml.fit;

import java.io.Serializable;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.xccl.job.Savepoint;

/**
 * Sends rank 0's state to the driver from time to time, so that the fit can resume from it after an
 * executor is lost. A save is due every ten iterations or every second, and less often if the state
 * is large.
 */
public final class FitCheckpoint {
  private static final int ITERATIONS_PER_SAVE = 10;
  private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  /**
   * Saves are at least this far apart for each number in the state, so that saving takes only a
   * small share of the time.
   */
  private static final long NANOS_PER_NUMBER = 2000;

  private final boolean isRoot;
  private final Savepoint savepoint;
  private long savedAt = System.nanoTime();
  private int unsavedIterations;

  FitCheckpoint(boolean isRoot, Savepoint savepoint) {
    this.isRoot = isRoot;
    this.savepoint = savepoint;
  }

  /** The state that an earlier attempt saved last, if there is one. Every rank gets the same. */
  public <S> Optional<S> restore(Class<S> type) {
    return savepoint.restore().map(bytes -> JavaSerialization.read(bytes, type));
  }

  void saveIfDue(long stateSize, Supplier<Serializable> state) {
    if (!isRoot) {
      return;
    }
    long now = System.nanoTime();
    if ((++unsavedIterations >= ITERATIONS_PER_SAVE || now - savedAt >= INTERVAL_NANOS)
        && now - savedAt >= stateSize * NANOS_PER_NUMBER) {
      savepoint.save(JavaSerialization.write(state.get()));
      savedAt = now;
      unsavedIterations = 0;
    }
  }
}
