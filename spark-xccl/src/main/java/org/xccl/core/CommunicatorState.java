package org.xccl.core;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.xccl.CommunicatorOptions;
import org.xccl.XcclException;
import org.xccl.XcclUnsupportedException;
import org.xccl.bootstrap.Bootstrap;
import org.xccl.bootstrap.BootstrapAddress;
import org.xccl.bootstrap.Failure;
import org.xccl.bootstrap.FailureDetector;
import org.xccl.core.match.CallMatcher;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.BackendProvider;
import org.xccl.spi.Topology;

/**
 * What a rank keeps for as long as its communicator is open: its links, its call matcher and its
 * backend. Each {@link Lease} uses them in turn.
 */
public final class CommunicatorState {
  private final Bootstrap bootstrap;
  private final Topology topology;
  private final CallMatcher matcher;
  private final BackendCommunicator backendComm;
  private final CallLock lock = new CallLock();
  private volatile boolean backendStopped;

  private CommunicatorState(
      Bootstrap bootstrap,
      Topology topology,
      CallMatcher matcher,
      BackendCommunicator backendComm) {
    this.bootstrap = bootstrap;
    this.topology = topology;
    this.matcher = matcher;
    this.backendComm = backendComm;
  }

  public static CommunicatorState join(
      BackendProvider provider,
      BootstrapAddress bootstrapAddress,
      int size,
      int rank,
      CommunicatorOptions options) {

    Bootstrap bootstrap = new Bootstrap(bootstrapAddress, size, rank, options);
    try {
      bootstrap.awaitServer();
      provider.checkUsable();
      bootstrap.connectPeers(options);
      Topology topology = new Topology(bootstrap);
      CallMatcher matcher =
          new CallMatcher(bootstrap.transport(), topology, bootstrap.failureDetector());
      CommunicatorState state =
          new CommunicatorState(
              bootstrap, topology, matcher, provider.join(bootstrap, topology, options, matcher));
      bootstrap.setProgressTask(matcher);
      bootstrap.failureDetector().describeWith(() -> matcher.describe(state.lock.isHeldByUser()));
      bootstrap.failureDetector().onFailure(state::stopBackendIfFailed);
      return state;
    } catch (IOException | RuntimeException | Error e) {
      XcclException failure = bootstrap.failureDetector().report(e, "could not join");
      bootstrap.close();
      throw e instanceof XcclUnsupportedException
          ? new XcclUnsupportedException(String.valueOf(failure.getMessage()), e)
          : failure;
    }
  }

  public Bootstrap bootstrap() {
    return bootstrap;
  }

  public Topology topology() {
    return topology;
  }

  CallMatcher matcher() {
    return matcher;
  }

  public BackendCommunicator backendComm() {
    return backendComm;
  }

  CallLock lock() {
    return lock;
  }

  /**
   * Stops the backend if the communicator has failed and no thread is in a call. This runs when the
   * failure is noticed and again after every call, so a thread that was in a call at the time stops
   * the backend as it leaves.
   */
  void stopBackendIfFailed() {
    if (bootstrap.failureDetector().failure() != null
        && !backendStopped
        && lock.tryLockAsLibrary()) {
      try {
        stopBackendLocked();
      } finally {
        lock.unlock();
      }
    }
  }

  /**
   * Stops the backend if the communicator has failed, so that its memory can be freed. The caller
   * must hold the lock.
   */
  void stopBackendLocked() {
    if (bootstrap.failureDetector().failure() != null && !backendStopped) {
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
      bootstrap.close();
    }
  }

  void abort(@Nullable Throwable cause) {
    FailureDetector failureDetector = bootstrap.failureDetector();
    String reason = cause == null ? " aborted the communicator." : " failed: " + cause;
    var unused =
        failureDetector.fail(
            Failure.Kind.ABORTED, failureDetector.capitalisedName() + reason, cause);
  }

  /**
   * Fails the communicator on every rank, since an error in the middle of a call leaves the ranks
   * out of step.
   */
  XcclException fail(Throwable thrown) {
    return bootstrap.failureDetector().report(thrown, "failed");
  }
}
