package org.xccl.core;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.xccl.common.DaemonThreads;

/** Runs a task often on a thread of its own, for as long as the task says that there is work. */
final class ProgressThread {
  private static final long PERIOD_NANOS = 500_000;

  /**
   * If the user's thread makes this many calls in one period, it advances the earlier ones itself,
   * and this thread would only compete for its core. This thread then uses the longer period.
   */
  private static final int BURST_CALLS = 32;

  private static final long BURST_PERIOD_NANOS = 4_000_000;

  /**
   * How many runs in a row may find no work before the thread sleeps until woken. Waiting this long
   * means that a loop of calls seldom pays for waking it.
   */
  private static final int IDLE_RUNS_BEFORE_SLEEP = 200;

  private final BooleanSupplier task;
  private @Nullable Thread thread;

  /** Read without synchronisation, since a stale count only changes a period. */
  private int wakes;

  private volatile boolean asleep;
  private volatile boolean stopped;

  ProgressThread(BooleanSupplier task) {
    this.task = task;
  }

  /** Call it after adding work, and from one thread at a time. */
  void wake() {
    wakes++;
    if (thread == null) {
      thread = DaemonThreads.start("progress", this::run);
    } else if (asleep) {
      asleep = false;
      LockSupport.unpark(thread);
    }
  }

  void stop() {
    stopped = true;
    LockSupport.unpark(thread);
  }

  private void run() {
    long period = PERIOD_NANOS;
    for (int idle = 0; !stopped; ) {
      asleep = idle >= IDLE_RUNS_BEFORE_SLEEP; // set first, so that no wake-up is missed
      idle = task.getAsBoolean() ? 0 : idle + 1;
      if (idle > IDLE_RUNS_BEFORE_SLEEP) {
        LockSupport.park();
        idle = 0;
      } else {
        int before = wakes;
        LockSupport.parkNanos(period);
        boolean burst = wakes - before >= BURST_CALLS * period / PERIOD_NANOS;
        period = burst ? BURST_PERIOD_NANOS : PERIOD_NANOS;
      }
    }
  }
}
