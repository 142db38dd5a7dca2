package org.xccl.mesh;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The one way a rank waits. A loop that made no progress calls {@link #idle}, which spins, then
 * yields, then sleeps, and throws when the communicator has failed, the task is killed, the awaited
 * peer is gone or the deadline has passed.
 */
public final class Watch {
  private static final int SPINS = 48;
  private static final long YIELD_NANOS = 2_000_000;
  private static final long USUAL_LONGEST_SLEEP_NANOS = 1_000_000;
  private static final int SLEEPS_PER_PATROL = 20;

  /** Waiting ranks wake a core at most this often, however many share it. */
  private static final long WAKE_PERIOD_NANOS = 200_000;

  private static final int CORES = Runtime.getRuntime().availableProcessors();

  /** Work that goes on during every wait. */
  public interface ProgressTask {
    /** Runs on every turn of a wait. */
    void advance();

    /** Runs now and then in a long wait, and may throw. */
    void checkHealth();

    /** The link that it waits for now. Each {@link #advance} may change that. */
    @Nullable Link awaited();
  }

  private final Lifeline lifeline;
  private @Nullable ProgressTask chore;
  private BooleanSupplier cancelled;
  private Duration timeout;
  private int spins;
  private long longestSleepNanos = USUAL_LONGEST_SLEEP_NANOS;

  private int idleTurns;
  private boolean clockRunning;
  private long started;
  private long idleSince;
  private long lastPatrol;
  private long waitedNanos;

  Watch(Lifeline lifeline, Duration timeout, BooleanSupplier cancelled) {
    this.lifeline = lifeline;
    this.timeout = timeout;
    this.cancelled = cancelled;
  }

  /** Sets the limits of later calls. */
  public void limit(Duration newTimeout, BooleanSupplier newCancelled) {
    timeout = newTimeout;
    cancelled = newCancelled;
  }

  public void assign(ProgressTask newChore) {
    chore = newChore;
  }

  /**
   * Spinning only helps while every rank has a core; otherwise it starves the awaited one. So do
   * short sleeps, once there are many ranks for each core.
   */
  void shareCoresWith(int ranks) {
    spins = ranks <= CORES ? SPINS : 0;
    longestSleepNanos = Math.max(USUAL_LONGEST_SLEEP_NANOS, WAKE_PERIOD_NANOS * ranks / CORES);
  }

  /** Starts a call. Its clock starts at its first long wait, so fast calls never read the time. */
  public void begin() {
    check();
    clockRunning = false;
    idleTurns = 0;
  }

  /** Throws if the communicator has failed or its task was killed. */
  public void check() {
    Failure failure = lifeline.failure();
    if (failure != null) {
      throw failure.toException();
    }
    if (cancelled.getAsBoolean()) {
      throw lifeline.fail(
          Failure.Kind.ABORTED, "The task of " + lifeline.name() + " was killed.", null);
    }
  }

  private void check(Thread waiter) {
    check();
    if (waiter.isInterrupted()) {
      throw lifeline.fail(
          Failure.Kind.ABORTED, "The thread of " + lifeline.name() + " was interrupted.", null);
    }
  }

  /**
   * Does one turn of a wait on behalf of a thread that has been blocked in native code from {@code
   * since}. That thread must be kept from using the communicator meanwhile.
   */
  public void checkFor(Thread blocked, long since) {
    try {
      check(blocked);
      checkHealth(null, since);
    } catch (LinkClosedException e) {
      throw e.escalate();
    }
  }

  public Duration timeout() {
    return timeout;
  }

  /** All the time so far that this rank has spent idle, beyond the first microseconds of a wait. */
  public long waitedNanos() {
    return waitedNanos;
  }

  public void progressed() {
    idleTurns = 0;
  }

  /**
   * Waits a little for {@code awaited}, or with null for the chore or something that is not a peer.
   * Never pass the chore's link: by the time that is checked, its peer may have answered and left.
   */
  public void idle(@Nullable Link awaited) {
    if (chore != null) {
      chore.advance();
    }
    if (idleTurns++ < spins) {
      Thread.onSpinWait();
    } else {
      rest(awaited);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // yielding only lowers latency; nothing relies on it
  private void rest(@Nullable Link awaited) {
    long now = System.nanoTime();
    if (idleTurns == spins + 1) {
      idleSince = now;
    }
    idleTurns = spins + 1;
    if (!clockRunning) {
      clockRunning = true;
      started = now;
      lastPatrol = now;
    }
    check(Thread.currentThread());
    if (now - lastPatrol > SLEEPS_PER_PATROL * longestSleepNanos) {
      lastPatrol = now;
      checkHealth(awaited, started);
    }
    long idleNanos = now - idleSince;
    if (idleNanos < YIELD_NANOS) {
      Thread.yield();
    } else {
      LockSupport.parkNanos(Math.min(idleNanos / 16, longestSleepNanos));
    }
    waitedNanos += System.nanoTime() - now;
  }

  /** Makes the checks that are too slow for every turn, for a wait that began at {@code since}. */
  public void checkHealth(@Nullable Link awaited, long since) {
    if (chore != null) {
      checkPresent(chore.awaited());
      chore.checkHealth();
    }
    checkPresent(awaited);
    long timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
    long start = lifeline.heartbeat().timeoutStart(since, timeoutNanos);
    if (System.nanoTime() - start > timeoutNanos) {
      throw lifeline.timeOut(timeout, awaited == null && chore != null ? chore.awaited() : awaited);
    }
  }

  /** Throws if the peer has ended and nothing of its own is still on the way. */
  private void checkPresent(@Nullable Link awaited) {
    if (awaited != null && lifeline.isGone(awaited.peer()) && !awaited.mayProgress()) {
      throw lifeline.lose(awaited.peer(), null);
    }
  }
}
