package org.xccl.mesh;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Bounded waits for clean-up, which must run to its end even on an interrupted thread. */
public final class Waits {
  private Waits() {}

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
