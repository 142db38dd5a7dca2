package org.xccl;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.xccl.core.match.CallMatcher;
import org.xccl.mesh.BootstrapAddress;
import org.xccl.mesh.Failure;
import org.xccl.mesh.Lifeline;
import org.xccl.mesh.Mesh;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.BackendProvider;

/** A rank's place in a communicator: its links and its backend, which its sessions use in turn. */
final class CommunicatorState {
  private final Mesh mesh;
  private final CallMatcher matcher;
  private final BackendCommunicator backendComm;
  private final CallLock lock = new CallLock();
  private volatile boolean backendStopped;

  private CommunicatorState(Mesh mesh, CallMatcher matcher, BackendCommunicator backendComm) {
    this.mesh = mesh;
    this.matcher = matcher;
    this.backendComm = backendComm;
  }

  static CommunicatorState join(
      BackendProvider driver, UniqueId id, int size, int rank, CommunicatorOptions options) {
    BootstrapAddress bootstrapAddress = id.bootstrapAddress();
    Mesh mesh = Mesh.open(bootstrapAddress, size, rank, options);
    try {
      mesh.awaitHub();
      driver.checkUsable();
      mesh.meet(bootstrapAddress, options);
      CallMatcher matcher = new CallMatcher(mesh);
      CommunicatorState member =
          new CommunicatorState(mesh, matcher, driver.join(mesh, options, matcher));
      mesh.watch().assign(matcher);
      mesh.lifeline().describeWith(() -> matcher.describe(member.lock.hasUserInside()));
      mesh.lifeline().onFailure(member::stopBackendIfFailed);
      return member;
    } catch (IOException | RuntimeException | Error e) {
      XcclException failure = mesh.lifeline().report(e, "could not join");
      mesh.close();
      throw e instanceof XcclUnsupportedException
          ? new XcclUnsupportedException(String.valueOf(failure.getMessage()), e)
          : failure;
    }
  }

  Mesh mesh() {
    return mesh;
  }

  CallMatcher matcher() {
    return matcher;
  }

  BackendCommunicator backendComm() {
    return backendComm;
  }

  CallLock lock() {
    return lock;
  }

  /** Runs on failure and after each call, so whichever thread is last at the gate does it. */
  void stopBackendIfFailed() {
    if (mesh.lifeline().failure() != null && !backendStopped && lock.tryLockAsLibrary()) {
      try {
        stopBackendLocked();
      } finally {
        lock.leave();
      }
    }
  }

  /** Stops the engine if the communicator has failed, so that its memory can be freed. */
  void stopBackendLocked() {
    if (mesh.lifeline().failure() != null && !backendStopped) {
      backendStopped = true;
      backendComm.abort();
    }
  }

  void closeLocked() {
    try {
      stopBackendLocked();
      backendStopped = true;
      backendComm.close();
    } finally {
      mesh.close();
    }
  }

  void abort(@Nullable Throwable cause) {
    Lifeline lifeline = mesh.lifeline();
    String reason = cause == null ? " aborted the communicator." : " failed: " + cause;
    var unused = lifeline.fail(Failure.Kind.ABORTED, lifeline.capitalisedName() + reason, cause);
  }

  /** Whatever went wrong mid-call, the ranks are out of step, so all of them must hear of it. */
  XcclException fail(Throwable thrown) {
    return mesh.lifeline().report(thrown, "failed");
  }
}
