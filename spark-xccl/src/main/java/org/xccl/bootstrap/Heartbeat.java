package org.xccl.bootstrap;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Extends the deadline of the barrier that ends a lease, for as long as some rank is still working.
 *
 * <p>A rank that waits there asks the {@link BootstrapServer} for a heartbeat now and then. The
 * server asks every rank how many leases it has finished, which the rank's network thread answers
 * whatever the user's thread is doing. Once all have answered, the server sends them the lowest
 * count. A count below this rank's shows that every process is running and that one is still
 * working, so the timeout starts again. It expires if a rank stops answering, or if all have
 * finished and the barrier still waits.
 */
public final class Heartbeat {
  /** The least silence that counts as a failure, so that an ordinary GC pause does not. */
  public static final Duration SHORTEST_TIMEOUT = Duration.ofSeconds(3);

  private static final int REQUESTS_PER_TIMEOUT = 8;
  private static final long LONGEST_PERIOD_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final Consumer<ControlMessage> toServer;
  private volatile int finishedLeases;
  private volatile boolean inBarrier;
  private volatile long lastSignOfWork;
  private long lastRequest;

  Heartbeat(Consumer<ControlMessage> toServer) {

    this.toServer = toServer;
  }

  /** Counts a lease as finished on this rank, and runs its closing barrier. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // one thread at a time ends leases
  public void during(Runnable closingBarrier) {
    finishedLeases++;
    lastRequest = System.nanoTime();
    lastSignOfWork = lastRequest;
    inBarrier = true;
    try {
      closingBarrier.run();
    } finally {
      inBarrier = false;
    }
  }

  /**
   * When the timeout starts for a wait that began at {@code since}. In the closing barrier, this
   * also asks for a heartbeat if one is due.
   */
  long timeoutStart(long since, long timeoutNanos) {
    if (!inBarrier) {
      return since;
    }
    long period = Math.min(timeoutNanos / REQUESTS_PER_TIMEOUT, LONGEST_PERIOD_NANOS);
    long now = System.nanoTime();
    long due = lastSignOfWork + period;
    if (now - due > 0 && now - lastRequest > period) {
      lastRequest = now;
      toServer.accept(new ControlMessage.Ping());
    }
    return due;
  }

  void answerPing() {
    toServer.accept(new ControlMessage.Pong(finishedLeases));
  }

  void allAnswered(int fewestFinishedLeases) {
    if (fewestFinishedLeases < finishedLeases) {
      lastSignOfWork = System.nanoTime();
    }
  }
}
