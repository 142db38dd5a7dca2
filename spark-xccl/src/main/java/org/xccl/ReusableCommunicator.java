package org.xccl;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.xccl.bootstrap.Heartbeat;
import org.xccl.common.Preconditions;
import org.xccl.core.CommunicatorState;
import org.xccl.core.Lease;

/**
 * One rank's end of a communicator that serves one piece of work after another, so that joining is
 * paid for once. Each piece gets a {@link Communicator} on lease, and sees nothing of the last one:
 * no buffer, stream, message or setting. One thread at a time uses it.
 *
 * @see Backend#initReusable
 */
public final class ReusableCommunicator implements AutoCloseable {
  private static final CommunicatorOptions IDLE = CommunicatorOptions.defaults();

  private final Function<Lease, Communicator> newCommunicator;
  private final CommunicatorState state;

  /** Lasts as long as the communicator, and runs the barriers between the user's leases. */
  private final Lease owner;

  private @Nullable Lease lease;
  private CommunicatorOptions leaseOptions = IDLE;

  ReusableCommunicator(CommunicatorState state, Function<Lease, Communicator> newCommunicator) {
    this.newCommunicator = newCommunicator;
    this.state = state;
    this.owner = new Lease(state, true, IDLE);
  }

  public int rank() {
    return state.bootstrap().rank();
  }

  /**
   * Starts a lease, and returns once every rank has. Closing the result only ends its use.
   *
   * @param options the timeout, cancellation and listener of this lease; the rest stay as they were
   */
  public Communicator lend(CommunicatorOptions options) {
    Preconditions.check(lease == null, "The last lease has not been taken back.");
    leaseOptions = Preconditions.notNull(options, "options");
    owner.executor().leaseBarrier("start", withTimeoutOfAtLeast(options, options.startTimeout()));
    lease = new Lease(state, false, options);
    return newCommunicator.apply(lease);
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
    CommunicatorOptions closing = withTimeoutOfAtLeast(leaseOptions, Heartbeat.SHORTEST_TIMEOUT);
    state
        .bootstrap()
        .failureDetector()
        .heartbeat()
        .during(() -> owner.executor().leaseBarrier("finish", closing));
    leaseOptions = IDLE;
    owner.executor().limit(IDLE); // drops the references to the lease's callbacks
  }

  /** Whether a new lease can start: nothing has failed, and no rank has closed its end. */
  public boolean isClean() {
    return lease == null && !owner.isClosed() && state.bootstrap().failureDetector().isHealthy();
  }

  /** Fails it on every rank with this cause, and closes it. */
  public void abandon(Throwable cause) {
    owner.executor().abort(Preconditions.notNull(cause, "cause"));
    try {
      close();
    } catch (XcclException expected) {
      // Closing reports the abort just made, if calls were still on streams.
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
    Lease ending = lease;
    lease = null;
    if (ending != null) {
      ending.close();
    }
  }
}
