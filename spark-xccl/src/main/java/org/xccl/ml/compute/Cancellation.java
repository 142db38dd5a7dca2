package org.xccl.ml.compute;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.TaskContext;
import org.xccl.common.DaemonThreads;

/**
 * Ends a rank's long computation when Spark kills its task, as it does when the job is cancelled or
 * another rank has failed. By default Spark only sets a flag, which the computation has to read.
 */
public final class Cancellation {
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private Cancellation() {}

  /** Throws if this thread's task has been killed. It takes a few nanoseconds. */
  public static void check() {
    TaskContext.get().killTaskIfInterrupted();
  }

  /**
   * Runs a library call that cannot be divided into short steps on a thread of its own, and waits
   * for it. A killed task stops waiting and frees its slot, while the call runs on to its end. So
   * the call must touch only arrays that nothing else will use.
   */
  public static void await(Runnable call) {
    Thread waiter = Thread.currentThread();
    CompletableFuture<Void> done =
        CompletableFuture.runAsync(call, task -> DaemonThreads.start("linear-algebra", task));
    var unused = done.whenComplete((result, failure) -> LockSupport.unpark(waiter));
    while (!done.isDone()) {
      check();
      LockSupport.parkNanos(POLL_NANOS);
    }
    done.join();
  }
}
