package org.xccl.job.rank;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.job.checkpoint.CheckpointStore;
import org.xccl.job.event.DriverClient;
import org.xccl.job.input.RankInput;

/**
 * What the body of a job is given in each task.
 *
 * @param attempt how many attempts at the job came before this one
 * @param files null if the job has no checkpoint folder
 */
public record RankContext<T>(
    Communicator comm,
    RankInput<T> rows,
    DriverClient driver,
    int attempt,
    int cores,
    @Nullable CheckpointStore files,
    CheckpointStore savepoint) {
  private static final ThreadLocal<@Nullable RankContext<?>> CURRENT = new ThreadLocal<>();

  /** That of the rank whose body is running on this thread, if any. */
  public static @Nullable RankContext<?> current() {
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
