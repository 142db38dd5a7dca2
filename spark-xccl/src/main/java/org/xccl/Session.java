package org.xccl;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.xccl.match.CallMatcher;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.mesh.Failure;
import org.xccl.mesh.Lifeline;
import org.xccl.mesh.LinkBroken;
import org.xccl.mesh.Mesh;
import org.xccl.mesh.Ticket;
import org.xccl.mesh.Watch;
import org.xccl.spi.Call;
import org.xccl.spi.Driver;
import org.xccl.spi.Engine;
import org.xccl.spi.Transfer;

/**
 * The life of a communicator, and the path that every call takes: claim the communicator, hold the
 * memory, announce the call, let the backend run it, and see that the other ranks agreed.
 */
final class Session {
  private static final ThreadLocal<@Nullable WeakReference<Session>> CURRENT = new ThreadLocal<>();

  private final Mesh mesh;
  private final Lifeline lifeline;
  private final Watch watch;
  private final CallMatcher matcher;
  private final Engine engine;
  private final Gate gate = new Gate();
  private final Call call = new Call();
  private final Holds holds = new Holds();
  private final Set<Allocation> allocations = ConcurrentHashMap.newKeySet();
  private final Ticker ticker = new Ticker(this::tick);
  private final AtomicBoolean closing = new AtomicBoolean();

  /** Whether a call has returned whose outcome the user has not yet been told. */
  private volatile boolean unanswered;

  private volatile boolean engineStopped;

  private Session(Mesh mesh, CallMatcher matcher, Engine engine) {
    this.mesh = mesh;
    this.lifeline = mesh.lifeline();
    this.watch = mesh.watch();
    this.matcher = matcher;
    this.engine = engine;
  }

  static Session join(Driver driver, UniqueId id, int size, int rank, CommunicatorOptions options) {
    Ticket ticket = id.ticket();
    Mesh mesh = Mesh.open(ticket, size, rank, options);
    try {
      mesh.awaitHub();
      driver.checkUsable();
      mesh.meet(ticket, options);
      CallMatcher matcher = new CallMatcher(mesh);
      Session session =
          new Session(mesh, matcher, driver.join(mesh, id.backendId(), options, matcher));
      mesh.watch().limit(options.timeout(), options.cancelled());
      mesh.watch().assign(matcher);
      mesh.lifeline().describeWith(() -> matcher.describe(session.gate.hasUserInside()));
      mesh.lifeline().onFailure(session::stopEngineIfFailed);
      CURRENT.set(new WeakReference<>(session));
      return session;
    } catch (IOException | RuntimeException | Error e) {
      XcclException failure = failure(mesh.lifeline(), e, "could not join");
      mesh.close();
      throw failure;
    }
  }

  /** The open communicator that this thread joined last, if any. */
  static @Nullable Session currentOrNull() {
    WeakReference<Session> reference = CURRENT.get();
    Session session = reference == null ? null : reference.get();
    return session == null || session.isClosed() ? null : session;
  }

  static Session current(String purpose) {
    Session session = currentOrNull();
    if (session == null) {
      throw new XcclUnsupportedException(
          purpose + " needs an open communicator that this thread joined.", null);
    }
    return session;
  }

  Mesh mesh() {
    return mesh;
  }

  Engine engine() {
    return engine;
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
      try {
        perform(filled);
        if (sequel != null) {
          sequel.run();
        }
      } catch (RuntimeException | Error e) {
        throw reported(e);
      }
    } finally {
      filled.forget();
      leave();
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
    engine.checkSupported(filled);
  }

  private void hold(Memory memory) {
    engine.checkReachable(memory);
    holds.add(memory);
  }

  void perform(Call filled) {
    watch.begin();
    boolean deferred = engine.defers(filled);
    matcher.announce(filled, engine.vote(filled));
    if (filled.movesData()) {
      engine.run(filled);
    }
    if (deferred) {
      unanswered = true;
      ticker.wake();
    } else {
      matcher.await();
    }
  }

  Memory allocate(long bytes) {
    return locally(() -> allocateInCall(bytes));
  }

  Memory allocateInCall(long bytes) {
    Allocation allocation = engine.allocate(bytes);
    allocations.add(allocation);
    return allocation.memory();
  }

  void free(Allocation allocation) {
    allocations.remove(allocation);
    allocation.close();
  }

  long newStream() {
    return locally(engine::newStream);
  }

  void destroyStream(long stream) {
    engine.destroyStream(stream);
  }

  void copy(Memory from, Memory to) {
    waiting(List.of(from, to), () -> engine.copy(List.of(new Transfer.Local(from, to))));
  }

  void order(long first, long then) {
    waiting(List.of(), () -> engine.order(first, then));
  }

  void synchronize(long stream) {
    if (isClosed() && lifeline.failure() == null) {
      return; // closing has waited for it
    }
    waiting(
        List.of(),
        () -> {
          engine.synchronize(stream);
          matcher.await();
          unanswered = engine.isBusy();
        });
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
    if (!gate.enterAsLibrary()) {
      return !isClosed();
    }
    try {
      if (isClosed() || lifeline.failure() != null || (matcher.isSettled() && !engine.isBusy())) {
        return false;
      }
      watch.check();
      matcher.advance();
      watch.patrol(null, matcher.isSettled() ? System.nanoTime() : matcher.waitingSince());
      return true;
    } catch (RuntimeException | Error e) {
      var unused = failure(lifeline, e, "failed"); // the user's next call throws it
      return false;
    } finally {
      leave();
    }
  }

  void abort(@Nullable Throwable cause) {
    if (!isClosed()) {
      String reason = cause == null ? " aborted the communicator." : " failed: " + cause;
      var unused =
          lifeline.fail(Failure.Kind.ABORTED, capitalised(lifeline.name()) + reason, cause);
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
    while (!gate.enterAsUser()) {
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
        engine.drain();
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
      ticker.stop();
      if (lifeline.failure() != null && !engineStopped) {
        engine.abort();
      }
      engineStopped = true;
      allocations.forEach(this::free);
      engine.close();
    } finally {
      mesh.close();
      gate.leave();
    }
  }

  private void enter() {
    if (!gate.enterAsUser()) {
      throw new XcclUnsupportedException(
          "Another thread is using this communicator. Only abort() may be called at the same time.",
          null);
    }
    if (isClosed()) {
      gate.leave();
      Failure failure = lifeline.failure();
      throw new XcclException(
          "This communicator is closed.", failure == null ? null : failure.toException());
    }
  }

  private void leave() {
    holds.release();
    gate.leave();
    stopEngineIfFailed();
  }

  /** Runs on failure and after each call, so whichever thread is last at the gate does it. */
  private void stopEngineIfFailed() {
    if (lifeline.failure() != null && !engineStopped && gate.enterAsLibrary()) {
      try {
        if (!engineStopped) {
          engineStopped = true;
          engine.abort();
        }
      } finally {
        gate.leave();
      }
    }
  }

  private XcclException reported(Throwable thrown) {
    unanswered = false;
    return failure(lifeline, thrown, "failed");
  }

  /** Whatever went wrong mid-call, the ranks are out of step, so all of them must hear of it. */
  private static XcclException failure(Lifeline lifeline, Throwable thrown, String verb) {
    if (thrown instanceof LinkBroken broken) {
      return broken.escalate();
    }

    boolean ours = thrown instanceof XcclException || thrown instanceof IOException;
    return lifeline.fail(
        Failure.Kind.BACKEND,
        capitalised(lifeline.name()) + " " + verb + ": " + (ours ? thrown.getMessage() : thrown),
        thrown);
  }

  private static String capitalised(String name) {
    return "R" + name.substring(1);
  }
}
