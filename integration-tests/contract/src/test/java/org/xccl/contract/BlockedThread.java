package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;

/** A thread that has gone to sleep in a call. */
record BlockedThread(Thread thread, CompletableFuture<Throwable> thrown) {
  static BlockedThread in(Runnable call) {
    CompletableFuture<Thread> started = new CompletableFuture<>();
    var thrown =
        Await.failing(() -> {
          started.complete(Thread.currentThread());
          call.run();
        });
    Thread thread = started.join();
    Await.eventually(() -> assertThat(thread.getState()).isEqualTo(Thread.State.TIMED_WAITING));
    return new BlockedThread(thread, thrown);
  }
}
