package org.xccl.plugin;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.bootstrap.Deadline;
import org.xccl.common.DaemonThreads;

/**
 * Keeps a rank's deadline while its thread is inside an entry. An entry that only queues work can
 * still block: NCCL connects ranks when a call first needs it, and CUDA waits for room on a stream.
 *
 * <p>The watchdog's thread notices an entry that has not returned, and then makes the checks that
 * the caller would make in a wait of its own. If one fails, it starts the abort that releases the
 * caller.
 */
final class Watchdog {
  private static final long PERIOD_NANOS = 10_000_000;
  private static final long CHECK_PERIOD_NANOS = 1_000_000;

  private static final int OUTSIDE = 0;
  private static final int INSIDE = 1;

  /**
   * The caller is inside an entry and may not return yet, since the watchdog's thread is using the
   * rank's state.
   */
  private static final int CHECKING = 2;

  private final Deadline deadline;
  private final AtomicInteger state = new AtomicInteger();

  // Written before the state becomes INSIDE, and read only while it is CHECKING.
  private long entries;
  private @Nullable Thread caller;

  private volatile boolean abandoned;
  private volatile boolean stopped;

  Watchdog(Deadline deadline) {
    this.deadline = deadline;
  }

  /** {@code abort} must not block. */
  void start(Runnable abort) {
    DaemonThreads.start("watchdog", () -> run(abort));
  }

  /**
   * Calls entries on this thread, and gives their status. One thread at a time may. Once an abort
   * has begun, it throws the communicator's failure instead.
   */
  int run(IntSupplier work) {
    entries++;
    caller = Thread.currentThread();
    state.set(INSIDE);
    try {
      if (abandoned) {
        deadline.check();
      }
      return work.getAsInt();
    } finally {
      while (!state.compareAndSet(INSIDE, OUTSIDE)) {
        LockSupport.parkNanos(10_000);
      }
    }
  }

  /** Lets no more entries start. The communicator must have failed. */
  void abandon() {
    abandoned = true;
  }

  boolean isInside() {
    return state.get() != OUTSIDE;
  }

  void stop() {
    stopped = true;
  }

  private void run(Runnable abort) {
    long seen = -1;
    long since = 0;
    while (!stopped && !abandoned) {
      long pause = PERIOD_NANOS;
      if (state.compareAndSet(INSIDE, CHECKING)) {
        try {
          if (entries != seen) {
            seen = entries;
            since = System.nanoTime();
          } else if (caller != null) {
            pause = CHECK_PERIOD_NANOS;
            deadline.checkFor(caller, since);
          }
        } catch (XcclException failure) {
          abort.run();
        } finally {
          state.set(INSIDE);
        }
      }
      LockSupport.parkNanos(pause);
    }
  }
}
