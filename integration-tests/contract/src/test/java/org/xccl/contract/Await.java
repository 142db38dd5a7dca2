package org.xccl.contract;

import static org.assertj.core.api.Assertions.catchThrowable;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * The tests' ways to wait. The limit is long, so that only a hang reaches it and a slow machine
 * does not.
 */
final class Await {
  static final Duration LIMIT = Duration.ofMinutes(1);

  private Await() {}

  /** Repeats the assertions until they hold. */
  static void eventually(Runnable assertions) {
    long start = System.nanoTime();
    while (true) {
      try {
        assertions.run();
        return;
      } catch (AssertionError e) {
        if (System.nanoTime() - start > LIMIT.toNanos()) {
          throw e;
        }
        pause(Duration.ofMillis(10));
      }
    }
  }

  static void pause(Duration time) {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Starts the work on a thread of its own. */
  static <T> CompletableFuture<T> inBackground(Supplier<T> work) {
    return CompletableFuture.supplyAsync(
            work,
            task -> {
              Thread thread = new Thread(task, "meanwhile");
              thread.setDaemon(true);
              thread.start();
            })
        .orTimeout(LIMIT.toSeconds(), TimeUnit.SECONDS);
  }

  /** Starts work that is meant to fail, and gives what it throws. */
  static CompletableFuture<Throwable> failing(Runnable work) {
    return inBackground(() -> catchThrowable(work::run));
  }
}
