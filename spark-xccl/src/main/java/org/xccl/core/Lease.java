package org.xccl.core;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.xccl.CommunicatorOptions;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.memory.ReferenceCounted;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.Transfer;

/**
 * One period of use of a communicator. It owns the buffers and streams made in that period, and
 * frees them when it closes. A plain communicator has one lease, and a reusable one has many in
 * turn.
 */
public final class Lease {
  private final CommunicatorState state;
  private final BackendCommunicator backendComm;
  private final CallExecutor executor;

  /** Whether closing this lease closes the communicator too. */
  private final boolean ownsState;

  private final Set<ReferenceCounted> allocations = ConcurrentHashMap.newKeySet();
  private final Set<Long> streams = ConcurrentHashMap.newKeySet();
  private volatile Runnable onClose = () -> {};

  public Lease(CommunicatorState state, boolean ownsState, CommunicatorOptions options) {
    this.state = state;
    this.ownsState = ownsState;
    backendComm = state.backendComm();
    executor = new CallExecutor(state);
    executor.limit(options);
  }

  public CommunicatorState state() {
    return state;
  }

  public CallExecutor executor() {
    return executor;
  }

  void onClose(Runnable action) {
    onClose = action;
  }

  public Memory allocate(long bytes) {
    return executor.runLocally(() -> allocateInCall(bytes));
  }

  Memory allocateInCall(long bytes) {
    Allocation allocation = backendComm.allocate(bytes);
    allocations.add(allocation);
    return allocation.memory();
  }

  public void free(ReferenceCounted allocation) {
    allocations.remove(allocation);
    allocation.close();
  }

  public long newStream() {
    long stream = executor.runLocally(backendComm::newStream);
    streams.add(stream);
    return stream;
  }

  /** Destroys a stream at most once, since a later lease may be given the same handle. */
  public void destroyStream(long stream) {
    if (streams.remove(stream)) {
      backendComm.destroyStream(stream);
    }
  }

  public void copy(Memory from, Memory to) {
    executor.runBlocking(
        List.of(from, to), () -> backendComm.copy(List.of(new Transfer.Local(from, to))));
  }

  public void order(long first, long then) {
    executor.runBlocking(List.of(), () -> backendComm.order(first, then));
  }

  public boolean isClosed() {
    return executor.isClosed();
  }

  public void close() {
    executor.close(this::freeEverything);
  }

  private void freeEverything() {
    try {
      onClose.run();
      state.stopBackendLocked();
      allocations.forEach(this::free);
      streams.forEach(this::destroyStream);
    } finally {
      if (ownsState) {
        state.closeLocked();
      }
    }
  }
}
