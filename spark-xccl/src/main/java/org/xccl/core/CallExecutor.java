package org.xccl.core;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.xccl.CallListener;
import org.xccl.CommunicatorOptions;
import org.xccl.XcclException;
import org.xccl.XcclUnsupportedException;
import org.xccl.bootstrap.Deadline;
import org.xccl.bootstrap.Failure;
import org.xccl.bootstrap.FailureDetector;
import org.xccl.core.match.CallMatcher;
import org.xccl.memory.Memory;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.Call;
import org.xccl.transport.IdleStrategy;

/**
 * The path that every call takes: lock the communicator, retain the call's memory, announce the
 * call to the other ranks, let the backend run it, and check that they made the same call. A
 * deferred call is one that returns while it is still running on a stream.
 */
public final class CallExecutor {
  private final FailureDetector failureDetector;
  private final Deadline deadline;
  private final IdleStrategy idleStrategy;
  private final CallMatcher matcher;
  private final BackendCommunicator backendComm;
  private final CallLock lock;
  private final CommunicatorState state;

  private @Nullable CallListener listener;
  private final Call call = new Call();
  private final RetainedBuffers retained = new RetainedBuffers();
  private final ProgressThread progressThread = new ProgressThread(this::advanceDeferredCalls);
  private final AtomicBoolean closing = new AtomicBoolean();

  /** Whether a deferred call has returned whose success or failure the user does not know yet. */
  private volatile boolean hasDeferredCalls;

  /** The only thread that may make calls now, if one has reserved the communicator. */
  private volatile @Nullable Thread reservedBy;

  CallExecutor(CommunicatorState state) {
    this.state = state;
    failureDetector = state.bootstrap().failureDetector();
    deadline = state.bootstrap().deadline();
    idleStrategy = state.bootstrap().idleStrategy();
    matcher = state.matcher();
    backendComm = state.backendComm();
    lock = state.lock();
  }

  /** Takes the timeout, the cancellation and the listener from these options. */
  public void limit(CommunicatorOptions options) {
    deadline.limit(options.timeout(), options.cancelled());
    listener = options.listener().orElse(null);
  }

  /** Waits for every rank at the start or end of a lease. */
  public void leaseBarrier(String name, CommunicatorOptions options) {
    limit(options);
    timed(
        name,
        () ->
            runBlocking(
                List.of(),
                () -> {
                  matcher.announceBoundary();
                  matcher.await();
                  backendComm.adoptThread();
                }));
  }

  /** Runs work that spans several calls, and refuses other threads' calls until it ends. */
  public void reserving(Runnable work) {
    if (isReservedByThisThread()) {
      work.run();
      return;
    }
    acquire();
    reservedBy = Thread.currentThread();
    try {
      release();
      work.run();
    } finally {
      reservedBy = null;
    }
  }

  public boolean isReservedByThisThread() {
    return Thread.currentThread().equals(reservedBy);
  }

  private boolean isReservedByAnotherThread() {
    return reservedBy != null && !isReservedByThisThread();
  }

  /** Locks the communicator. The caller fills in the call and passes it to {@link #finish}. */
  public Call begin() {
    acquire();
    return call;
  }

  public void finish(Call current) {
    finish(current, List.of(), null);
  }

  /**
   * Runs a call and then {@code followUp}, which may {@link #perform} more calls before the
   * communicator is unlocked.
   */
  void finish(Call current, List<Memory> moreMemory, @Nullable Runnable followUp) {
    try {
      validateAndRetain(current, moreMemory);
      CallListener callListener = listener;
      String method = current.operation().method();
      long bytes = callListener == null ? 0 : current.volume();
      long start = callListener == null ? 0 : System.nanoTime();
      long waited = idleStrategy.waitedNanos();
      try {
        perform(current);
        if (followUp != null) {
          followUp.run();
        }
      } catch (RuntimeException | Error e) {
        throw fail(e);
      }
      notifyListener(method, bytes, start, waited);
    } finally {
      current.forget();
      release();
    }
  }

  private void timed(String method, Runnable work) {
    long start = System.nanoTime();
    long waited = idleStrategy.waitedNanos();
    work.run();
    notifyListener(method, 0, start, waited);
  }

  private void notifyListener(String method, long bytes, long start, long waitedBefore) {
    if (listener != null) {
      listener.called(
          method,
          bytes,
          start,
          System.nanoTime() - start,
          idleStrategy.waitedNanos() - waitedBefore);
    }
  }

  /**
   * Retains the call's memory, and makes the checks whose failure leaves the communicator usable.
   */
  private void validateAndRetain(Call current, List<Memory> moreMemory) {
    retain(current.send());
    retain(current.recv());
    if (current.operation().isPairwise()) {
      current.transferred().forEach(this::retain);
    }
    if (!moreMemory.isEmpty()) {
      moreMemory.forEach(this::retain);
    }
    backendComm.checkSupported(current);
  }

  private void startCall() {
    deadline.check();
    idleStrategy.startCall();
  }

  private void retain(Memory memory) {
    backendComm.checkReachable(memory);
    retained.add(memory);
  }

  void perform(Call current) {
    startCall();
    boolean deferred = backendComm.defers(current);
    matcher.announce(
        current, backendComm.supportsFastPath(current), backendComm.runsInSteps(current));
    if (current.movesData()) {
      backendComm.run(current);
    }
    if (deferred) {
      hasDeferredCalls = true;
      progressThread.wake();
    } else {
      matcher.await();
    }
  }

  public void synchronize(long stream) {
    if (isClosed() && failureDetector.failure() == null) {
      return; // closing has already waited for the stream
    }
    timed(
        "synchronize",
        () ->
            runBlocking(
                List.of(),
                () -> {
                  backendComm.synchronize(stream);
                  matcher.await();
                  hasDeferredCalls = backendComm.isBusy();
                }));
  }

  /** Runs work whose failure, such as running out of memory, concerns this rank alone. */
  <T> T runLocally(Supplier<T> work) {
    acquire();
    try {
      startCall();
      return work.get();
    } finally {
      release();
    }
  }

  /** Runs work that is not a collective but may wait, and whose failure ends the communicator. */
  void runBlocking(List<Memory> memories, Runnable work) {
    acquire();
    try {
      memories.forEach(this::retain);
      try {
        startCall();
        work.run();
      } catch (XcclUnsupportedException e) {
        throw e;
      } catch (RuntimeException | Error e) {
        throw fail(e);
      }
    } finally {
      release();
    }
  }

  /**
   * Advances deferred calls and checks their deadline while the user's thread is elsewhere. Returns
   * whether any may still be running.
   */
  private boolean advanceDeferredCalls() {
    if (!lock.tryLockAsLibrary()) {
      return !isClosed();
    }
    try {
      if (isClosed()
          || failureDetector.failure() != null
          || (matcher.isSettled() && !backendComm.isBusy())) {
        return false;
      }
      deadline.check();
      matcher.advance();
      deadline.checkHealth(null, matcher.isSettled() ? System.nanoTime() : matcher.waitingSince());
      return true;
    } catch (RuntimeException | Error e) {
      var unused = state.fail(e); // the user's next call throws it
      return false;
    } finally {
      release();
    }
  }

  public void abort(@Nullable Throwable cause) {
    if (!isClosed()) {
      state.abort(cause);
    }
  }

  public boolean isClosed() {
    return closing.get();
  }

  public boolean hasDeferredCalls() {
    return hasDeferredCalls && !isClosed();
  }

  /**
   * Waits for deferred calls, and then runs {@code cleanUp} with the lock held. Closing again does
   * nothing.
   */
  void close(Runnable cleanUp) {
    if (!closing.compareAndSet(false, true)) {
      return;
    }
    while (!lock.tryLockAsUser()) {
      var unused =
          failureDetector.fail(
              Failure.Kind.ABORTED,
              "Another thread closed the communicator of "
                  + failureDetector.name()
                  + " during a call.",
              null);
      LockSupport.parkNanos(100_000);
    }
    try {
      if (hasDeferredCalls) {
        startCall();
        backendComm.drain();
        matcher.await();
      }
    } catch (RuntimeException | Error e) {
      throw fail(e);
    } finally {
      try {
        progressThread.stop();
        cleanUp.run();
      } finally {
        lock.unlock();
      }
    }
  }

  private void acquire() {
    checkOpen(); // first, since a later lease may hold the lock by now
    if (isReservedByAnotherThread() || !lock.tryLockAsUser()) {
      throw usedByAnotherThread();
    }
    // Either may have changed just before this thread took the lock.
    if (isClosed() || isReservedByAnotherThread()) {
      lock.unlock();
      checkOpen();
      throw usedByAnotherThread();
    }
  }

  private static XcclUnsupportedException usedByAnotherThread() {
    return new XcclUnsupportedException(
        "Another thread is using this communicator. Only abort() may be called at the same time.",
        null);
  }

  private void checkOpen() {
    if (isClosed()) {
      Failure failure = failureDetector.failure();
      throw new XcclException(
          "This communicator is closed.", failure == null ? null : failure.toException());
    }
  }

  private void release() {
    retained.release();
    lock.unlock();
    state.stopBackendIfFailed();
  }

  private XcclException fail(Throwable thrown) {
    hasDeferredCalls = false;
    return state.fail(thrown);
  }
}
