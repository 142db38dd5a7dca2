package org.xccl.common;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Bounded waits for clean-up, which must run to its end even on an interrupted thread. */
public final class Uninterruptibles {
  /** A limit that never passes. */
  public static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);

  private static final long SHORTEST_SLEEP_NANOS = 20_000;
  private static final long LONGEST_SLEEP_NANOS = 10_000_000;

  private Uninterruptibles() {}

  /** Polls a condition, less often as the wait grows, and returns whether it came true in time. */
  public static boolean until(BooleanSupplier condition, Duration limit) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      long waited = System.nanoTime() - start;
      if (waited >= TimeUnit.NANOSECONDS.convert(limit)) {
        return false;
      }
      LockSupport.parkNanos(Math.min(SHORTEST_SLEEP_NANOS + waited / 16, LONGEST_SLEEP_NANOS));
    }
    return true;
  }

  /** Returns whether the latch opened in time. A pending interrupt stays pending. */
  public static boolean uninterruptibly(CountDownLatch latch, Duration limit) {
    long start = System.nanoTime();
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return latch.await(limit.toNanos() - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
