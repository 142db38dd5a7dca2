package org.xccl.plugin;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.xccl.bootstrap.Deadline;
import org.xccl.common.DaemonThreads;
import org.xccl.transport.IdleStrategy;

/**
 * A communicator's worker thread, for calls of plugin entries that may block. The caller can always
 * stop waiting, and leaves the thread behind if the communicator fails meanwhile.
 */
final class BlockingCallThread {
  private final Device device;
  private final Deadline deadline;
  private final IdleStrategy idleStrategy;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(task -> DaemonThreads.create("plugin", task));
  private volatile boolean abandoned;
  private volatile Future<?> last = CompletableFuture.completedFuture(null);

  BlockingCallThread(Device device, Deadline deadline, IdleStrategy idleStrategy) {
    this.device = device;
    this.deadline = deadline;
    this.idleStrategy = idleStrategy;
  }

  /** Runs entries, and waits for them within the call's deadline. */
  void run(Runnable entries) {
    CompletableFuture<?> task = new CompletableFuture<>();
    last = task; // set first, so that an abort never misses an entry that is about to start
    task.completeAsync(
        () -> {
          if (abandoned) {
            deadline.check();
          } else {
            device.makeCurrent();
            entries.run();
          }
          return null;
        },
        thread);
    idleStrategy.progressed();
    while (!task.isDone()) {
      idleStrategy.idle(null);
    }
    try {
      task.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** Starts clean-up, which runs even after a failure. */
  Future<?> submit(Runnable cleanUp) {
    return thread.submit(cleanUp);
  }

  /** Lets no more entries start. */
  void abandon() {
    abandoned = true;
  }

  /** Whether entries from {@link #run} have yet to return. */
  boolean isRunning() {
    return !last.isDone();
  }

  /** Ends the thread once it has run all that it has been given. */
  void shutDown() {
    thread.shutdown();
  }
}
