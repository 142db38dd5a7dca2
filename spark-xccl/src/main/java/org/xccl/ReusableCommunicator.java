package org.xccl;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;
import org.xccl.mesh.Heartbeat;

/**
 * One rank's end of a communicator that serves one piece of work after another, so that joining is
 * paid for once. Each piece gets a {@link Communicator} on lease, and sees nothing of the last one:
 * no buffer, stream, message or setting. One thread at a time uses it.
 *
 * @see Backend#initReusable
 */
public final class ReusableCommunicator implements AutoCloseable {
  private static final CommunicatorOptions IDLE = CommunicatorOptions.defaults();

  private final Backend backend;
  private final CommunicatorState member;
  private final Session owner;
  private @Nullable Session lease;
  private CommunicatorOptions terms = IDLE;

  ReusableCommunicator(Backend backend, CommunicatorState member) {
    this.backend = backend;
    this.member = member;
    this.owner = new Session(member, true);
  }

  public int rank() {
    return member.mesh().rank();
  }

  /**
   * Starts a lease, and returns once every rank has. Closing the result only ends its use.
   *
   * @param options the timeout, cancellation and listener of this lease; the rest stay as they were
   */
  public Communicator lend(CommunicatorOptions options) {
    Preconditions.check(lease == null, "The last lease has not been taken back.");
    terms = Preconditions.notNull(options, "options");
    owner.meet("start", withTimeoutOfAtLeast(options, options.startTimeout()));
    lease = new Session(member, false).open(options);
    return new Communicator(backend, lease);
  }

  /**
   * Frees what the lease allocated, and returns once every rank has done so. A rank may work for
   * any length of time after its last call, so the lease's timeout, or 3 seconds if that is more,
   * limits only how long a rank or a link may be silent. The maker of the unique id checks that, so
   * its process must still be running.
   *
   * @throws XcclException if the communicator has failed, another rank still makes calls, or a rank
   *     or link is silent
   */
  public void takeBack() {
    Preconditions.check(lease != null, "Nothing is on lease.");
    endLease();
    CommunicatorOptions closing = withTimeoutOfAtLeast(terms, Heartbeat.SHORTEST_TIMEOUT);
    member.mesh().lifeline().heartbeat().during(() -> owner.meet("finish", closing));
    terms = IDLE;
    owner.limit(IDLE); // lets go of the lease's callbacks
  }

  /** Whether it can be lent: nothing has failed, and no rank has closed its end. */
  public boolean isClean() {
    return lease == null && !owner.isClosed() && member.mesh().lifeline().isWhole();
  }

  /** Fails it on every rank with this cause, and closes it. */
  public void abandon(Throwable cause) {
    owner.abort(Preconditions.notNull(cause, "cause"));
    try {
      close();
    } catch (XcclException expected) {
      // It reports the abort, for calls that were still on streams.
    }
  }

  @Override
  public void close() {
    try {
      endLease();
    } finally {
      owner.close();
    }
  }

  private static CommunicatorOptions withTimeoutOfAtLeast(
      CommunicatorOptions options, Duration least) {
    return options.withTimeout(Collections.max(List.of(options.timeout(), least)));
  }

  private void endLease() {
    Session ending = lease;
    lease = null;
    if (ending != null) {
      ending.close();
    }
  }
}
