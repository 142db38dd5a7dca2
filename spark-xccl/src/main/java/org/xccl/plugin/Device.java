package org.xccl.plugin;

import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;

/**
 * A plugin's device entries, for one device. Where the plugin works on host memory or has no
 * streams, this class uses the host instead: memory is off-heap, copies happen at once, and every
 * stream is idle.
 */
final class Device {
  /** The stream of a plugin that has none. */
  static final long NO_STREAM = 0;

  private final Plugin plugin;
  private final int index;
  private final Watchdog watchdog;

  /**
   * The {@code C_Device}. The garbage collector frees it, since a late release may still use it.
   */
  private final NativeBuffer handle = new NativeBuffer(Integer.BYTES);

  private final AtomicBoolean inBlockingEntry = new AtomicBoolean();

  Device(Plugin plugin, int index, Watchdog watchdog) {
    this.watchdog = watchdog;
    this.plugin = plugin;
    this.index = index;
    handle.bytes().putInt(0, index);
    plugin.callIfPresent(TableFunction.INIT_DEVICE, handle.address());
  }

  OptionalInt index() {
    return plugin.has(TableFunction.SET_DEVICE) || hasMemory()
        ? OptionalInt.of(index)
        : OptionalInt.empty();
  }

  boolean hasMemory() {
    return plugin.has(TableFunction.DEVICE_MEMORY_ALLOCATE);
  }

  boolean hasStreams() {
    return plugin.has(TableFunction.QUERY_STREAM) || plugin.has(TableFunction.SYNCHRONIZE_STREAM);
  }

  boolean hasEvents() {
    return plugin.has(TableFunction.CREATE_EVENT)
        && plugin.has(TableFunction.RECORD_EVENT)
        && plugin.has(TableFunction.QUERY_EVENT);
  }

  /** Other code on this thread may have changed the current device, so every call starts here. */
  void makeCurrent() {
    plugin.callIfPresent(TableFunction.SET_DEVICE, handle.address());
  }

  /** Memory that the collectives can use, with unspecified contents. */
  Allocation allocate(long bytes) {
    return hasMemory()
        ? allocate(
            TableFunction.DEVICE_MEMORY_ALLOCATE, TableFunction.DEVICE_MEMORY_DEALLOCATE, bytes)
        : Allocation.offHeap(bytes);
  }

  /** Host memory that the device can copy to and from. */
  Allocation allocatePinned(long bytes) {
    return plugin.has(TableFunction.HOST_MEMORY_ALLOCATE)
        ? allocate(TableFunction.HOST_MEMORY_ALLOCATE, TableFunction.HOST_MEMORY_DEALLOCATE, bytes)
        : Allocation.offHeap(bytes);
  }

  private Allocation allocate(TableFunction allocate, TableFunction free, long bytes) {
    long size = Math.max(bytes, 1);
    long address =
        runBlocking(() -> plugin.fetch(allocate, out -> new long[] {handle.address(), out, size}));
    Memory memory =
        allocate == TableFunction.DEVICE_MEMORY_ALLOCATE
            ? Memory.ofDevice(address, bytes)
            : Memory.ofAddress(address, bytes);
    return Allocation.of(memory, () -> plugin.callIfPresent(free, handle.address(), address, size));
  }

  /** Whether a copy to or from this memory must go by way of pinned memory. */
  boolean needsPinning(Memory memory) {
    return hasMemory() && !memory.isDevice();
  }

  /** Queues a copy. Host memory must be pinned if {@link #needsPinning} says so. */
  void copy(Memory from, Memory to, long stream) {
    if (!hasMemory()) {
      Memory.copy(onHost(from), 0, onHost(to), 0, from.bytes());
    } else if (from.bytes() > 0) {
      TableFunction entry =
          !from.isDevice()
              ? TableFunction.ASYNC_MEMORY_COPY_H2D
              : to.isDevice()
                  ? TableFunction.ASYNC_MEMORY_COPY_D2D
                  : TableFunction.ASYNC_MEMORY_COPY_D2H;
      queue(entry, handle.address(), stream, to.address(), from.address(), from.bytes());
    }
  }

  private static Memory onHost(Memory memory) {
    return memory.isDevice() ? Memory.ofAddress(memory.address(), memory.bytes()) : memory;
  }

  long newStream() {
    return plugin.has(TableFunction.CREATE_STREAM)
        ? create(TableFunction.CREATE_STREAM)
        : NO_STREAM;
  }

  long create(TableFunction entry) {
    return plugin.fetch(entry, out -> new long[] {handle.address(), out});
  }

  /** Calls an entry that takes this device and a stream or an event. */
  void call(TableFunction entry, long target) {
    plugin.callIfPresent(entry, handle.address(), target);
  }

  void call(TableFunction entry, long stream, long event) {
    queue(entry, handle.address(), stream, event);
  }

  /** Calls an entry that adds to a stream, and so blocks if that is full. */
  private void queue(TableFunction entry, long... arguments) {
    watchdog.run(() -> (int) runBlocking(() -> plugin.call(entry, arguments)));
  }

  /** Waits for a stream without any limit. */
  void synchronize(long stream) {
    runBlocking(() -> plugin.call(TableFunction.SYNCHRONIZE_STREAM, handle.address(), stream));
  }

  private long runBlocking(LongSupplier entry) {
    inBlockingEntry.setRelease(true);
    try {
      return entry.getAsLong();
    } finally {
      inBlockingEntry.setRelease(false);
    }
  }

  /**
   * Whether the rank is in an entry that may wait for the device's work. Such an entry does not use
   * the communicator, so that can be aborted meanwhile.
   */
  boolean isInBlockingEntry() {
    return inBlockingEntry.get();
  }

  /** Runs clean-up on this device. Its failure is only logged, so that the rest still runs. */
  void cleanUp(Runnable work) {
    try {
      makeCurrent();
      work.run();
    } catch (RuntimeException e) {
      System.getLogger(Device.class.getName())
          .log(
              System.Logger.Level.WARNING,
              "The backend " + plugin.name() + " failed to clean up",
              e);
    }
  }

  boolean ask(TableFunction entry, long target) {
    return plugin.ask(entry, handle.address(), target);
  }

  void close() {
    plugin.callIfPresent(TableFunction.DEINIT_DEVICE, handle.address());
  }
}
