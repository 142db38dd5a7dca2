package org.xccl;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.xccl.mesh.Daemons;

/** Runs a task often on a thread of its own, for as long as the task says that there is work. */
final class Ticker {
  private static final long PERIOD_NANOS = 500_000;

  /** Idle ticks before it sleeps, so that a loop of calls seldom pays for waking it. */
  private static final int PATIENCE = 200;

  private final BooleanSupplier task;
  private @Nullable Thread thread;
  private volatile boolean asleep;
  private volatile boolean stopped;

  Ticker(BooleanSupplier task) {
    this.task = task;
  }

  /** Call it after making work, and from one thread at a time. */
  void wake() {
    if (thread == null) {
      thread = Daemons.start("ticker", this::run);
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
    for (int idle = 0; !stopped; ) {
      asleep = idle >= PATIENCE; // set before the last look, so that no wake-up is missed
      idle = task.getAsBoolean() ? 0 : idle + 1;
      if (idle > PATIENCE) {
        LockSupport.park();
        idle = 0;
      } else {
        LockSupport.parkNanos(PERIOD_NANOS);
      }
    }
  }
}
