package org.xccl.plugin;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.xccl.XcclException;
import org.xccl.memory.Allocation;

/**
 * Allocates memory, and keeps what has been closed from piling up meanwhile.
 *
 * <p>A free waits for all of the device's work, so closed memory is freed only when no call is left
 * on a stream. A rank that stays ahead of its peers never gets there by itself. It is therefore
 * made to wait for its calls, when the device is full or when a free has been put off for too long.
 */
final class DeviceAllocator {
  private final NativeComm comm;
  private final StreamTracker tracker;
  private final CallWindow window;

  DeviceAllocator(NativeComm comm, StreamTracker tracker, CallWindow window) {
    this.comm = comm;
    this.tracker = tracker;
    this.window = window;
  }

  /** See {@link NativeComm#allocate}. */
  Allocation allocate(Supplier<Allocation> allocator, Consumer<Allocation> owner) {
    freeOverdue();
    try {
      return comm.allocate(allocator, owner);
    } catch (XcclException e) {
      if (!tracker.frees().hasWaiting()) {
        throw e;
      }
      window.drain();
      return comm.allocate(allocator, owner); // the worker runs the frees first
    }
  }

  /** Starts the frees that can start, and first waits for the streams if any is overdue. */
  void freeOverdue() {
    if (tracker.isBusy() && tracker.frees().callsWaited(window.calls()) >= CallWindow.SIZE) {
      window.drain();
    }
  }
}
