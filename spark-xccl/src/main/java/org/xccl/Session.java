package org.xccl;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.xccl.core.match.CallMatcher;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.mesh.Failure;
import org.xccl.mesh.Lifeline;
import org.xccl.mesh.Mesh;
import org.xccl.mesh.Watch;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.Call;
import org.xccl.spi.Transfer;

/**
 * One use of a {@link CommunicatorState}, and the path that every call takes: claim the
 * communicator, hold the memory, announce the call, let the backend run it, and see that the other
 * ranks agreed.
 */
final class Session {
  private final Mesh mesh;
  private final Lifeline lifeline;
  private final Watch watch;
  private final CallMatcher matcher;
  private final BackendCommunicator backendComm;
  private final CallLock lock;
  private final CommunicatorState member;

  /** Whether closing ends the membership too. */
  private final boolean owns;

  private final Set<Long> streams = ConcurrentHashMap.newKeySet();
  private @Nullable CallListener listener;
  private final Call call = new Call();
  private final RetainedBuffers retained = new RetainedBuffers();
  private final Set<Allocation> allocations = ConcurrentHashMap.newKeySet();
  private final ProgressThread progressThread = new ProgressThread(this::tick);
  private final AtomicBoolean closing = new AtomicBoolean();

  /** Whether a call has returned whose outcome the user has not yet been told. */
  private volatile boolean unanswered;

  /** The only thread that may make calls now, if one has reserved the communicator. */
  private volatile @Nullable Thread reservedBy;

  Session(CommunicatorState member, boolean owns) {
    this.member = member;
    this.owns = owns;
    this.mesh = member.mesh();
    this.lifeline = mesh.lifeline();
    this.watch = mesh.watch();
    this.matcher = member.matcher();
    this.backendComm = member.backendComm();
    this.lock = member.lock();
  }

  /** Hands it to the user, on this thread. */
  Session open(CommunicatorOptions options) {
    limit(options);
    OpenSessions.add(this);
    return this;
  }

  void limit(CommunicatorOptions options) {
    watch.limit(options.timeout(), options.cancelled());
    listener = options.listener().orElse(null);
  }

  /** Waits for every rank at the start or end of a lease. */
  void meet(String name, CommunicatorOptions options) {
    limit(options);
    timed(
        name,
        () ->
            waiting(
                List.of(),
                () -> {
                  matcher.announceBoundary();
                  matcher.await();
                  backendComm.adoptThread();
                }));
  }

  Mesh mesh() {
    return mesh;
  }

  BackendCommunicator backendComm() {
    return backendComm;
  }

  /** Runs work that spans several calls, and refuses other threads' calls until it ends. */
  void reserving(Runnable work) {
    if (isReservedByThisThread()) {
      work.run();
      return;
    }
    enter();
    reservedBy = Thread.currentThread();
    try {
      leave();
      work.run();
    } finally {
      reservedBy = null;
    }
  }

  boolean isReservedByThisThread() {
    return Thread.currentThread().equals(reservedBy);
  }

  private boolean isReservedByAnotherThread() {
    return reservedBy != null && !isReservedByThisThread();
  }

  /** Claims the communicator. The caller fills in the call and passes it to {@link #finish}. */
  Call begin() {
    enter();
    return call;
  }

  void finish(Call filled) {
    finish(filled, List.of(), null);
  }

  /** Runs a call, and then {@code sequel}, which may {@link #perform} more on the same claim. */
  void finish(Call filled, List<Memory> moreMemory, @Nullable Runnable sequel) {
    try {
      admit(filled, moreMemory);
      CallListener hears = listener;
      String method = filled.operation().method();
      long bytes = hears == null ? 0 : filled.volume();
      long start = hears == null ? 0 : System.nanoTime();
      long waited = watch.waitedNanos();
      try {
        perform(filled);
        if (sequel != null) {
          sequel.run();
        }
      } catch (RuntimeException | Error e) {
        throw reported(e);
      }
      tell(method, bytes, start, waited);
    } finally {
      filled.forget();
      leave();
    }
  }

  private void timed(String method, Runnable work) {
    long start = System.nanoTime();
    long waited = watch.waitedNanos();
    work.run();
    tell(method, 0, start, waited);
  }

  private void tell(String method, long bytes, long start, long waitedBefore) {
    if (listener != null) {
      listener.called(
          method, bytes, start, System.nanoTime() - start, watch.waitedNanos() - waitedBefore);
    }
  }

  /** The checks that leave the communicator usable when they fail. */
  private void admit(Call filled, List<Memory> moreMemory) {
    hold(filled.send());
    hold(filled.recv());
    if (filled.operation().isPairwise()) {
      filled.transferred().forEach(this::hold);
    }
    if (!moreMemory.isEmpty()) {
      moreMemory.forEach(this::hold);
    }
    backendComm.checkSupported(filled);
  }

  private void hold(Memory memory) {
    backendComm.checkReachable(memory);
    retained.add(memory);
  }

  void perform(Call filled) {
    watch.begin();
    boolean deferred = backendComm.defers(filled);
    matcher.announce(filled, backendComm.supportsFastPath(filled), backendComm.runsInSteps(filled));
    if (filled.movesData()) {
      backendComm.run(filled);
    }
    if (deferred) {
      unanswered = true;
      progressThread.wake();
    } else {
      matcher.await();
    }
  }

  Memory allocate(long bytes) {
    return locally(() -> allocateInCall(bytes));
  }

  Memory allocateInCall(long bytes) {
    Allocation allocation = backendComm.allocate(bytes);
    allocations.add(allocation);
    return allocation.memory();
  }

  void free(Allocation allocation) {
    allocations.remove(allocation);
    allocation.close();
  }

  long newStream() {
    long stream = locally(backendComm::newStream);
    streams.add(stream);
    return stream;
  }

  /** Only once, since a later session may be given the same handle. */
  void destroyStream(long stream) {
    if (streams.remove(stream)) {
      backendComm.destroyStream(stream);
    }
  }

  void copy(Memory from, Memory to) {
    waiting(List.of(from, to), () -> backendComm.copy(List.of(new Transfer.Local(from, to))));
  }

  void order(long first, long then) {
    waiting(List.of(), () -> backendComm.order(first, then));
  }

  void synchronize(long stream) {
    if (isClosed() && lifeline.failure() == null) {
      return; // closing has waited for it
    }
    timed(
        "synchronize",
        () ->
            waiting(
                List.of(),
                () -> {
                  backendComm.synchronize(stream);
                  matcher.await();
                  unanswered = backendComm.isBusy();
                }));
  }

  /** Work whose failure, such as running out of memory, concerns this rank alone. */
  private <T> T locally(Supplier<T> work) {
    enter();
    try {
      watch.begin();
      return work.get();
    } finally {
      leave();
    }
  }

  /** Work outside a collective whose failure ends the communicator. */
  private void waiting(List<Memory> memories, Runnable work) {
    enter();
    try {
      memories.forEach(this::hold);
      try {
        watch.begin();
        work.run();
      } catch (XcclUnsupportedException e) {
        throw e;
      } catch (RuntimeException | Error e) {
        throw reported(e);
      }
    } finally {
      leave();
    }
  }

  /** Keeps deferred calls moving and watched while the user's thread is elsewhere. */
  private boolean tick() {
    if (!lock.tryLockAsLibrary()) {
      return !isClosed();
    }
    try {
      if (isClosed()
          || lifeline.failure() != null
          || (matcher.isSettled() && !backendComm.isBusy())) {
        return false;
      }
      watch.check();
      matcher.advance();
      watch.checkHealth(null, matcher.isSettled() ? System.nanoTime() : matcher.waitingSince());
      return true;
    } catch (RuntimeException | Error e) {
      var unused = member.fail(e); // the user's next call throws it
      return false;
    } finally {
      leave();
    }
  }

  void abort(@Nullable Throwable cause) {
    if (!isClosed()) {
      member.abort(cause);
    }
  }

  boolean isClosed() {
    return closing.get();
  }

  boolean owesAnAnswer() {
    return unanswered && !isClosed();
  }

  void close() {
    if (!closing.compareAndSet(false, true)) {
      return;
    }
    while (!lock.tryLockAsUser()) {
      var unused =
          lifeline.fail(
              Failure.Kind.ABORTED,
              "Another thread closed the communicator of " + lifeline.name() + " during a call.",
              null);
      LockSupport.parkNanos(100_000);
    }
    try {
      if (unanswered) {
        watch.begin();
        backendComm.drain();
        matcher.await();
      }
    } catch (RuntimeException | Error e) {
      throw reported(e);
    } finally {
      release();
    }
  }

  private void release() {
    try {
      OpenSessions.remove(this);
      progressThread.stop();
      member.stopBackendLocked();
      allocations.forEach(this::free);
      streams.forEach(this::destroyStream);
    } finally {
      try {
        if (owns) {
          member.closeLocked();
        }
      } finally {
        lock.leave();
      }
    }
  }

  private void enter() {
    checkOpen(); // first, as the gate may by now be another session's
    if (isReservedByAnotherThread() || !lock.tryLockAsUser()) {
      throw usedByAnotherThread();
    }
    // Either may have changed just before this thread got in.
    if (isClosed() || isReservedByAnotherThread()) {
      lock.leave();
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
      Failure failure = lifeline.failure();
      throw new XcclException(
          "This communicator is closed.", failure == null ? null : failure.toException());
    }
  }

  private void leave() {
    retained.release();
    lock.leave();
    member.stopBackendIfFailed();
  }

  private XcclException reported(Throwable thrown) {
    unanswered = false;
    return member.fail(thrown);
  }
}
