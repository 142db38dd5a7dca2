package org.xccl.job;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;

/**
 * What the body of a job is given in each task.
 *
 * @param attempt how many attempts at the job came before this one
 * @param files null if the job has no checkpoint folder
 */
record Rank<T>(
    Communicator comm,
    RankInput<T> rows,
    DriverLine driver,
    int attempt,
    @Nullable CheckpointStore files,
    CheckpointStore savepoint) {
  private static final ThreadLocal<@Nullable Rank<?>> CURRENT = new ThreadLocal<>();

  /** That of the rank whose body is running on this thread, if any. */
  static @Nullable Rank<?> current() {
    return CURRENT.get();
  }

  /** Makes this the current one while the work runs. */
  byte[] whileCurrent(Callable<byte[]> work) throws Exception {
    CURRENT.set(this);
    try {
      return work.call();
    } finally {
      CURRENT.remove();
    }
  }
}
