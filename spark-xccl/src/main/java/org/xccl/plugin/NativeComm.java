package org.xccl.plugin;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.xccl.bootstrap.Bootstrap;
import org.xccl.memory.Allocation;
import org.xccl.transport.IdleStrategy;

/** The plugin's own communicator: joining it, queueing work on it, and waiting for that. */
final class NativeComm {
  /**
   * For this long, a wait for the device polls without sleeping. A device shows no progress until
   * it is done, and waking from a sleep would add several per cent to a shorter wait.
   */
  private static final long AWAKE_NANOS = 50_000_000;

  private static final long ROUSE_NANOS = 1_000_000;

  private final Plugin plugin;
  private final Device device;
  private final Bootstrap bootstrap;
  private final IdleStrategy idleStrategy;
  private final BlockingCallThread worker;
  private final Watchdog watchdog;
  private final CommHandle handle;
  private final Teardown teardown;

  /** The {@link TableCall#route}s that have been used. A library connects each on its first use. */
  private final BitSet usedRoutes = new BitSet();

  /** Whether calls on used routes run on the caller's thread. */
  private boolean inline;

  /** Whether the plugin has been given a call that is not known to be on its stream. */
  private boolean launching;

  NativeComm(
      Plugin plugin,
      Device device,
      Bootstrap bootstrap,
      BlockingCallThread worker,
      Watchdog watchdog) {
    this.plugin = plugin;
    this.device = device;
    this.bootstrap = bootstrap;
    this.idleStrategy = bootstrap.idleStrategy();
    this.worker = worker;
    this.watchdog = watchdog;
    handle = new CommHandle(plugin);
    teardown = new Teardown(plugin, device, bootstrap, worker, watchdog, handle);
    inline = plugin.allowsInlineCalls();
  }

  /**
   * Joins, on every rank at once. Rank 0 makes the library's own id only now that all have met,
   * since one may hold a thread and a socket until it is used.
   */
  void join(int idBytes) {
    watchdog.start(teardown::abort);
    if (bootstrap.rank() != 0) {
      join("");
      return;
    }
    CompletableFuture<NativeBuffer> made = new CompletableFuture<>();
    try {
      worker.run(() -> made.complete(makeId(idBytes)));
      join(HexFormat.of().formatHex(made.join().rootId()));
    } finally {
      // If the deadline passed first, the worker releases the id when it has made it.
      var unused = made.thenAccept(id -> device.cleanUp(() -> releaseId(id)));
    }
  }

  private NativeBuffer makeId(int idBytes) {
    NativeBuffer id = NativeBuffer.ofRootId(new byte[idBytes]);
    try {
      plugin.call(TableFunction.XCCL_GET_UNIQUE_ID, id.address());
      return id;
    } catch (RuntimeException e) {
      id.close();
      throw e;
    }
  }

  private void releaseId(NativeBuffer id) {
    try (id) {
      plugin.callIfPresent(TableFunction.XCCL_RELEASE_UNIQUE_ID, id.address());
    }
  }

  private void join(String ownId) {
    byte[] id = HexFormat.of().parseHex(bootstrap.allGather(List.of(ownId)).get(0).get(0));
    keepOnWorkerAfter(onWorker(() -> handle.init(bootstrap.size(), id, bootstrap.rank())));
    awaitQueued();
  }

  /**
   * {@code C_WARNING} from the init says that calls cannot be interrupted. One from a call says
   * that the library finishes calls in the background. NCCL 2.26 then works on the caller's
   * thread-local storage, so that thread must serve this communicator alone. Either way, later
   * calls run on the worker.
   */
  private void keepOnWorkerAfter(int status) {
    inline &= status != Plugin.WARNING || plugin.isNonblocking();
  }

  long handle() {
    return handle.get();
  }

  boolean hasUsed(int route) {
    return usedRoutes.get(route);
  }

  boolean mayBlockToConnect(List<TableCall> calls) {
    for (int i = 0; i < calls.size(); i++) {
      if (!hasUsed(calls.get(i).route())) {
        return !plugin.isNonblocking();
      }
    }
    return false;
  }

  /**
   * Makes the calls, as one group if there are several, and returns once they are on their stream.
   */
  void queue(List<TableCall> calls) {
    if (calls.size() > 1
        && !(plugin.has(TableFunction.XCCL_GROUP_START)
            && plugin.has(TableFunction.XCCL_GROUP_END))) {
      calls.forEach(call -> queue(List.of(call)));
    } else if (!calls.isEmpty()) {
      boolean connects = mayBlockToConnect(calls);
      for (int i = 0; i < calls.size(); i++) {
        usedRoutes.set(calls.get(i).route());
      }
      launching = true;
      int status =
          inline && !connects ? watchdog.run(() -> invoke(calls)) : onWorker(() -> invoke(calls));
      keepOnWorkerAfter(status);
      if (status == Plugin.WARNING || !plugin.has(TableFunction.XCCL_COMM_INTERRUPT)) {
        awaitQueued();
      }
      launching = false;
    }
  }

  private int invoke(List<TableCall> calls) {
    if (calls.size() == 1) {
      return plugin.call(calls.get(0).entry(), calls.get(0).arguments());
    }
    plugin.call(TableFunction.XCCL_GROUP_START);
    try {
      calls.forEach(call -> plugin.call(call.entry(), call.arguments()));
    } catch (RuntimeException e) {
      plugin.status(
          TableFunction.XCCL_GROUP_END); // otherwise this thread's next calls would join the group
      throw e;
    }
    return plugin.call(TableFunction.XCCL_GROUP_END);
  }

  /** Waits until the last call is on its stream. Work that was queued sooner could overtake it. */
  private void awaitQueued() {
    idleStrategy.progressed();
    while (isInProgress()) {
      idleStrategy.idle(null);
    }
  }

  /** Throws the communicator's asynchronous error if it has one, or the cause of its abort. */
  boolean isInProgress() {
    return watchdog.run(() ->
        plugin.has(TableFunction.XCCL_COMM_ASYNC_ERROR)
            ? plugin.call(TableFunction.XCCL_COMM_ASYNC_ERROR, handle.get())
            : Plugin.SUCCESS)
        == Plugin.WARNING;
  }

  void await(long stream) {
    if (plugin.has(TableFunction.QUERY_STREAM)) {
      awaitUntil(() -> device.ask(TableFunction.QUERY_STREAM, stream));
    } else if (plugin.has(TableFunction.SYNCHRONIZE_STREAM)) {
      worker.run(() -> device.synchronize(stream));
      isInProgress();
    }
  }

  /**
   * Waits for the condition, and then checks for an error once more: a failed kernel also finishes.
   */
  void awaitUntil(BooleanSupplier finished) {
    idleStrategy.progressed();
    long start = System.nanoTime();
    long roused = start;
    while (!finished.getAsBoolean()) {
      isInProgress();
      idleStrategy.idle(null);
      long now = System.nanoTime();
      if (now - start < AWAKE_NANOS && now - roused > ROUSE_NANOS) {
        roused = now;
        idleStrategy.progressed();
      }
    }
    isInProgress();
  }

  /**
   * Allocates on the worker, since a driver may wait for running kernels, which never end if a peer
   * has died. {@code owner} gets the allocation even if this thread has given up by then.
   */
  Allocation allocate(Supplier<Allocation> allocator, Consumer<Allocation> owner) {
    return onWorker(() -> {
      Allocation allocation = allocator.get();
      owner.accept(allocation);
      return allocation;
    });
  }

  private <T> T onWorker(Supplier<T> entries) {
    AtomicReference<T> result = new AtomicReference<>();
    worker.run(() -> result.set(entries.get()));
    return requireNonNull(result.get());
  }

  void abort() {
    teardown.abort();
  }

  /** See {@link Teardown#close}. */
  void close(Runnable freeMemory, Runnable releaseDevice) {
    teardown.close(launching, freeMemory, releaseDevice);
  }
}
