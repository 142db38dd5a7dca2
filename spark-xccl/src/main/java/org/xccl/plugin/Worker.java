package org.xccl.plugin;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.xccl.mesh.Daemons;
import org.xccl.mesh.Watch;

/**
 * Runs a plugin's entries so that the caller can always stop waiting. Those of a plugin that may
 * block run on a thread of their own, which is left behind if the communicator fails meanwhile.
 */
final class Worker {
  private static final long ENTERING_NANOS = 250_000_000;

  private final Device device;
  private final Watch watch;
  private final boolean inline;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(task -> Daemons.create("plugin", task));
  private volatile boolean abandoned;
  private volatile CompletableFuture<?> last = CompletableFuture.completedFuture(null);

  Worker(Plugin plugin, Device device, Watch watch) {
    this.device = device;
    this.watch = watch;
    this.inline = plugin.isNonblocking();
  }

  /** Runs entries that the plugin may have promised not to block in. */
  void run(Runnable entries) {
    if (inline) {
      entries.run();
    } else {
      runAside(entries);
    }
  }

  /** Runs entries that block by their nature. */
  void runAside(Runnable entries) {
    CompletableFuture<?> task =
        CompletableFuture.runAsync(
            () -> {
              if (!abandoned) {
                device.makeCurrent();
                entries.run();
              }
            },
            thread);
    last = task;
    watch.progressed();
    while (!task.isDone()) {
      watch.idle(null);
    }
    try {
      task.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /**
   * Starts no more entries, and gives one that has just been let through the time to end or to
   * block. An abort that overtook it would free the communicator under it.
   */
  void abandon() {
    abandoned = true;
    for (long start = System.nanoTime();
        isStuck() && System.nanoTime() - start < ENTERING_NANOS; ) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  /** Whether an entry that the caller gave up on is still running. */
  boolean isStuck() {
    return !last.isDone();
  }

  /** Runs the last task, after any entry that is still running. */
  void finishWith(Runnable task) {
    thread.execute(task);
    thread.shutdown();
  }
}
