package org.xccl;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.xccl.match.CallMatcher;
import org.xccl.mesh.Failure;
import org.xccl.mesh.Lifeline;
import org.xccl.mesh.Mesh;
import org.xccl.mesh.Ticket;
import org.xccl.spi.Driver;
import org.xccl.spi.Engine;

/** A rank's place in a communicator: its links and its backend, which its sessions use in turn. */
final class Membership {
  private final Mesh mesh;
  private final CallMatcher matcher;
  private final Engine engine;
  private final Gate gate = new Gate();
  private volatile boolean engineStopped;

  private Membership(Mesh mesh, CallMatcher matcher, Engine engine) {
    this.mesh = mesh;
    this.matcher = matcher;
    this.engine = engine;
  }

  static Membership join(
      Driver driver, UniqueId id, int size, int rank, CommunicatorOptions options) {
    Ticket ticket = id.ticket();
    Mesh mesh = Mesh.open(ticket, size, rank, options);
    try {
      mesh.awaitHub();
      driver.checkUsable();
      mesh.meet(ticket, options);
      CallMatcher matcher = new CallMatcher(mesh);
      Membership member = new Membership(mesh, matcher, driver.join(mesh, options, matcher));
      mesh.watch().assign(matcher);
      mesh.lifeline().describeWith(() -> matcher.describe(member.gate.hasUserInside()));
      mesh.lifeline().onFailure(member::stopEngineIfFailed);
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

  Engine engine() {
    return engine;
  }

  Gate gate() {
    return gate;
  }

  /** Runs on failure and after each call, so whichever thread is last at the gate does it. */
  void stopEngineIfFailed() {
    if (mesh.lifeline().failure() != null && !engineStopped && gate.enterAsLibrary()) {
      try {
        stopEngineInsideGate();
      } finally {
        gate.leave();
      }
    }
  }

  /** Stops the engine if the communicator has failed, so that its memory can be freed. */
  void stopEngineInsideGate() {
    if (mesh.lifeline().failure() != null && !engineStopped) {
      engineStopped = true;
      engine.abort();
    }
  }

  void closeInsideGate() {
    try {
      stopEngineInsideGate();
      engineStopped = true;
      engine.close();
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
