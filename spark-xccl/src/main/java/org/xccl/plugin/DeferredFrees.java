package org.xccl.plugin;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.xccl.common.Uninterruptibles;

/**
 * Frees device memory and streams once no queued call can be using them. A free waits for all of
 * the device's work, even another library's, so it runs on the worker. Any thread may call.
 */
final class DeferredFrees {
  /** How long a caller waits for a free. After that, the free continues in the background. */
  private static final Duration FREE_TIME = Duration.ofSeconds(1);

  private static final long UNSEEN = -1;

  private final Device device;
  private final BlockingCallThread worker;
  private final BooleanSupplier unused;
  private final List<Runnable> waiting = new ArrayList<>();
  private Future<?> last = CompletableFuture.completedFuture(null);

  /** When the worker was given the oldest free that may be unfinished. */
  private long busySince;

  /** The count of calls at which {@link #callsWaited} first saw the oldest free that is waiting. */
  private long firstSeenAt = UNSEEN;

  private boolean closing;
  private boolean closed;

  /** {@code unused} tells whether all the calls that were left on streams have ended well. */
  DeferredFrees(Device device, BlockingCallThread worker, BooleanSupplier unused) {
    this.device = device;
    this.worker = worker;
    this.unused = unused;
  }

  /** Frees now if it can, and otherwise later. */
  void add(Runnable free) {
    Future<?> started;
    Duration patience;
    synchronized (this) {
      if (closed) {
        device.cleanUp(free);
        return;
      }
      waiting.add(free);
      startIfUnused();
      started = last;
      patience = FREE_TIME.minusNanos(System.nanoTime() - busySince);
    }
    Uninterruptibles.until(started::isDone, patience);
  }

  /** Starts the waiting frees if no call is left on a stream. It does not wait for them. */
  synchronized void startIfUnused() {
    if (!closing && !waiting.isEmpty() && unused.getAsBoolean()) {
      List<Runnable> frees = List.copyOf(waiting);
      waiting.clear();
      firstSeenAt = UNSEEN;
      if (last.isDone()) {
        busySince = System.nanoTime();
      }
      last = worker.submit(() -> frees.forEach(device::cleanUp));
    }
  }

  synchronized boolean hasWaiting() {
    return !waiting.isEmpty();
  }

  /**
   * How many calls have been put on streams since this method first saw a free that is still
   * waiting. {@code calls} is the count of all so far.
   */
  synchronized long callsWaited(long calls) {
    if (waiting.isEmpty()) {
      return 0;
    }
    if (firstSeenAt == UNSEEN) {
      firstSeenAt = calls;
    }
    return calls - firstSeenAt;
  }

  /** Keeps all later frees for {@link #close}, since the worker is about to end. */
  synchronized void holdBack() {
    closing = true;
  }

  /** Runs the rest on this thread. Nothing may be running on any stream. */
  void close() {
    List<Runnable> frees;
    synchronized (this) {
      closed = true;
      frees = List.copyOf(waiting);
      waiting.clear();
    }
    frees.forEach(device::cleanUp);
  }
}
