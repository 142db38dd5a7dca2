package org.xccl.transport;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one way a rank waits. A loop that made no progress calls {@link #idle}, which spins, then
 * yields, then sleeps, and throws if one of its {@link Checks} ends the wait.
 */
public final class IdleStrategy {
  private static final int SPINS = 48;
  private static final long YIELD_NANOS = 2_000_000;
  private static final long USUAL_LONGEST_SLEEP_NANOS = 1_000_000;
  private static final int SLEEPS_PER_HEALTH_CHECK = 20;

  /** Waiting ranks wake a core at most this often, however many share it. */
  private static final long WAKE_PERIOD_NANOS = 200_000;

  private static final int CORES = Runtime.getRuntime().availableProcessors();

  /** The checks that end a wait by throwing. They run only once spinning has not been enough. */
  public interface Checks {
    /** Cheap enough to run before every yield or sleep. */
    void check(Thread waiter);

    /** Runs now and then, in a wait that began at {@code since}. */
    void checkHealth(@Nullable Link awaited, long since);
  }

  private final Checks checks;
  private @Nullable ProgressTask progressTask;
  private int spins;
  private long longestSleepNanos = USUAL_LONGEST_SLEEP_NANOS;

  private int idleTurns;
  private boolean clockRunning;
  private long started;
  private long idleSince;
  private long lastHealthCheck;
  private long waitedNanos;

  public IdleStrategy(Checks checks) {
    this.checks = checks;
  }

  public void setProgressTask(ProgressTask task) {
    progressTask = task;
  }

  /**
   * Adapts to the number of ranks on this machine. Spinning helps only while every rank has a core;
   * otherwise it takes time from the rank being waited for. Short sleeps do the same, once there
   * are many ranks for each core.
   */
  public void shareCoresWith(int ranks) {
    spins = ranks <= CORES ? SPINS : 0;
    longestSleepNanos = Math.max(USUAL_LONGEST_SLEEP_NANOS, WAKE_PERIOD_NANOS * ranks / CORES);
  }

  /** Starts a call. Its clock starts at its first long wait, so fast calls never read the time. */
  public void startCall() {
    clockRunning = false;
    idleTurns = 0;
  }

  /** All the time so far that this rank has spent idle, beyond the first microseconds of a wait. */
  public long waitedNanos() {
    return waitedNanos;
  }

  public void progressed() {
    idleTurns = 0;
  }

  /**
   * Waits a little for the link {@code awaited}, or with null for the progress task or for
   * something that is not a peer. Never pass the progress task's link: advancing the task may
   * finish with that peer, which may then leave, and would be reported as lost.
   */
  public void idle(@Nullable Link awaited) {
    if (progressTask != null) {
      progressTask.advance();
    }
    if (idleTurns++ < spins) {
      Thread.onSpinWait();
    } else {
      yieldOrSleep(awaited);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // yielding only lowers latency; nothing relies on it
  private void yieldOrSleep(@Nullable Link awaited) {
    long now = System.nanoTime();
    if (idleTurns == spins + 1) {
      idleSince = now;
    }
    idleTurns = spins + 1;
    if (!clockRunning) {
      clockRunning = true;
      started = now;
      lastHealthCheck = now;
    }
    checks.check(Thread.currentThread());
    if (now - lastHealthCheck > SLEEPS_PER_HEALTH_CHECK * longestSleepNanos) {
      lastHealthCheck = now;
      checks.checkHealth(awaited, started);
    }
    long idleNanos = now - idleSince;
    if (idleNanos < YIELD_NANOS) {
      Thread.yield();
    } else {
      LockSupport.parkNanos(Math.min(idleNanos / 16, longestSleepNanos));
    }
    waitedNanos += System.nanoTime() - now;
  }
}
