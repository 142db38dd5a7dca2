package org.xccl.bootstrap;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.xccl.transport.IdleStrategy;
import org.xccl.transport.Link;
import org.xccl.transport.LinkClosedException;
import org.xccl.transport.ProgressTask;

/**
 * Ends every wait that cannot succeed. It throws when the communicator has failed, the task is
 * killed, the thread is interrupted, the awaited peer is gone or the timeout has passed.
 */
public final class Deadline implements IdleStrategy.Checks {
  private final FailureDetector failureDetector;
  private @Nullable ProgressTask progressTask;
  private BooleanSupplier cancelled;
  private Duration timeout;

  Deadline(FailureDetector failureDetector, Duration timeout, BooleanSupplier cancelled) {
    this.failureDetector = failureDetector;
    this.timeout = timeout;
    this.cancelled = cancelled;
  }

  /** Sets the limits of later calls. */
  public void limit(Duration newTimeout, BooleanSupplier newCancelled) {
    timeout = newTimeout;
    cancelled = newCancelled;
  }

  public Duration timeout() {
    return timeout;
  }

  void setProgressTask(ProgressTask task) {
    progressTask = task;
  }

  /** Throws if the communicator has failed or its task was killed. */
  public void check() {
    Failure failure = failureDetector.failure();
    if (failure != null) {
      throw failure.toException();
    }
    if (cancelled.getAsBoolean()) {
      throw failureDetector.fail(
          Failure.Kind.ABORTED, "The task of " + failureDetector.name() + " was killed.", null);
    }
  }

  @Override
  public void check(Thread waiter) {
    check();
    if (waiter.isInterrupted()) {
      throw failureDetector.fail(
          Failure.Kind.ABORTED,
          "The thread of " + failureDetector.name() + " was interrupted.",
          null);
    }
  }

  /**
   * Makes all the checks on behalf of a thread that has been blocked in native code from {@code
   * since}. That thread must be kept from using the communicator meanwhile.
   */
  public void checkFor(Thread blocked, long since) {
    try {
      check(blocked);
      checkHealth(null, since);
    } catch (LinkClosedException e) {
      throw failureDetector.peerLost(e.peer(), e.reason());
    }
  }

  @Override
  public void checkHealth(@Nullable Link awaited, long since) {
    if (progressTask != null) {
      checkPeerPresent(progressTask.awaited());
      progressTask.checkHealth();
    }
    checkPeerPresent(awaited);
    long timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
    long start = failureDetector.heartbeat().timeoutStart(since, timeoutNanos);
    if (System.nanoTime() - start > timeoutNanos) {
      throw failureDetector.timedOut(
          timeout, awaited == null && progressTask != null ? progressTask.awaited() : awaited);
    }
  }

  /** Throws if the link's peer has ended and none of its data is still on the way. */
  private void checkPeerPresent(@Nullable Link awaited) {
    if (awaited != null && failureDetector.isGone(awaited.peer()) && !awaited.mayProgress()) {
      throw failureDetector.peerLost(awaited.peer(), null);
    }
  }
}
