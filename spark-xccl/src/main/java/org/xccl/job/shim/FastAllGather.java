package org.xccl.job.shim;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.BarrierTaskContext;
import org.xccl.XcclException;
import org.xccl.common.DaemonThreads;

/**
 * {@link BarrierTaskContext#allGather} in a millisecond. Spark looks for the answer once a second
 * and sleeps in between, but takes an interrupt of that sleep as a cue to look again.
 */
public final class FastAllGather {
  private static final long NUDGE_NANOS = 300_000;

  private FastAllGather() {}

  /**
   * Returns every task's message, or nothing if the time runs out. It throws if the task is killed.
   */
  public static Optional<List<String>> call(
      BarrierTaskContext context, String message, Duration limit) {
    Thread caller = Thread.currentThread();
    CompletableFuture<List<String>> answer = new CompletableFuture<>();
    Thread asker =
        DaemonThreads.start(
            "rendezvous",
            () -> {
              try {
                answer.complete(List.of(context.allGather(message)));
              } catch (Throwable e) {
                answer.completeExceptionally(e);
              }
              LockSupport.unpark(caller);
            });
    for (long start = System.nanoTime(); !answer.isDone(); ) {
      context.killTaskIfInterrupted();
      long waited = System.nanoTime() - start;
      if (waited > TimeUnit.NANOSECONDS.convert(limit)) {
        return Optional.empty();
      }
      LockSupport.parkNanos(Math.min(NUDGE_NANOS + waited / 16, 20_000_000));
      if (asker.getState() == Thread.State.TIMED_WAITING) {
        asker.interrupt();
      }
    }
    try {
      return Optional.of(answer.join());
    } catch (CompletionException e) {
      context.killTaskIfInterrupted();
      throw new XcclException("The tasks could not meet: " + e.getCause(), e.getCause());
    }
  }
}
