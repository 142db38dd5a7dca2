package org.xccl;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.xccl.common.DaemonThreads;

/** Runs a task often on a thread of its own, for as long as the task says that there is work. */
final class ProgressThread {
  private static final long PERIOD_NANOS = 500_000;

  /**
   * A thread that makes this many calls in one period keeps them moving by itself, and ticks would
   * only take its core. They then come at the longer period.
   */
  private static final int BURST_CALLS = 32;

  private static final long BURST_PERIOD_NANOS = 4_000_000;

  /** Idle ticks before it sleeps, so that a loop of calls seldom pays for waking it. */
  private static final int PATIENCE = 200;

  private final BooleanSupplier task;
  private @Nullable Thread thread;

  /** Read without synchronisation, since a stale count only changes a period. */
  private int wakes;

  private volatile boolean asleep;
  private volatile boolean stopped;

  ProgressThread(BooleanSupplier task) {
    this.task = task;
  }

  /** Call it after making work, and from one thread at a time. */
  void wake() {
    wakes++;
    if (thread == null) {
      thread = DaemonThreads.start("ticker", this::run);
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
      asleep = idle >= PATIENCE; // set before the last look, so that no wake-up is missed
      idle = task.getAsBoolean() ? 0 : idle + 1;
      if (idle > PATIENCE) {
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
