package org.xccl.plugin;

import java.util.BitSet;
import java.util.List;
import org.xccl.spi.Call;
import org.xccl.spi.CallMatch;
import org.xccl.spi.Operation;
import org.xccl.spi.Transfer;

/** Puts a call whose memory the plugin can use on its stream, whole or in steps. */
final class CallLauncher {
  /** With more ranks than this, NCCL may run a group's transfers with different peers in turn. */
  private static final int MOST_RANKS_AT_ONCE = 8;

  private final int ranks;
  private final CallMatch callMatch;
  private final NativeComm comm;
  private final StreamTracker tracker;
  private final CallWindow window;

  CallLauncher(
      int ranks, CallMatch callMatch, NativeComm comm, StreamTracker tracker, CallWindow window) {
    this.ranks = ranks;
    this.callMatch = callMatch;
    this.comm = comm;
    this.tracker = tracker;
    this.window = window;
  }

  /**
   * NCCL connects two ranks only while both are in a call for just that connection, and it runs a
   * group's second transfer with a peer only after all the first ones. A call that could wait for
   * either reason starts each transfer only when its peer does.
   */
  boolean runsInSteps(Call call) {
    if (call.operation() != Operation.SEND_RECV) {
      return false;
    }
    List<Transfer> transfers = call.transfers();
    if (transfers.size() == 1) {
      return !isConnected(transfers.get(0));
    }
    BitSet routes = new BitSet();
    for (Transfer transfer : transfers) {
      int route = TableCall.routeOf(transfer);
      if (ranks > MOST_RANKS_AT_ONCE || !isConnected(transfer) || routes.get(route)) {
        return true;
      }
      routes.set(route);
    }
    return false;
  }

  private boolean isConnected(Transfer transfer) {
    return transfer.count() == 0 || comm.hasUsed(TableCall.routeOf(transfer));
  }

  /** {@code deferred} says that the caller will not wait for the stream. */
  void launch(Call call, long stream, boolean deferred) {
    if (runsInSteps(call)) {
      launchSteps(call.transfers(), stream, deferred);
      return;
    }
    List<TableCall> calls = TableCall.of(call, comm.handle(), stream);
    if (deferred && comm.mayBlockToConnect(calls)) {
      callMatch
          .await(); // wait for the peers here: unlike a half-made connection, this can be cancelled
    }
    queue(calls, stream, deferred);
  }

  private void launchSteps(List<Transfer> transfers, long stream, boolean deferred) {
    List<Integer> step = callMatch.nextStep(this::isConnected);
    while (!step.isEmpty()) {
      List<Transfer> chosen = step.stream().map(transfers::get).toList();
      queue(TableCall.of(chosen, comm.handle(), stream), stream, deferred);
      step = callMatch.nextStep(this::isConnected);
    }
  }

  private void queue(List<TableCall> calls, long stream, boolean deferred) {
    comm.queue(calls);
    if (deferred) {
      tracker.add(stream);
      window.add(stream);
    }
  }
}
