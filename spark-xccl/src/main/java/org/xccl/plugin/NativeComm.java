package org.xccl.plugin;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclPeerLostException;
import org.xccl.memory.Allocation;
import org.xccl.mesh.Daemons;
import org.xccl.mesh.Waits;
import org.xccl.mesh.Watch;

/**
 * The plugin's own communicator: joining it, queueing work on it, waiting for that, and ending it.
 */
final class NativeComm {
  /** How long a close waits for an abort. Past that, its thread goes on alone. */
  private static final Duration ABORT_TIME = Duration.ofSeconds(10);

  /** The same for a destroy, which in NCCL lasts until the host's other ranks have closed too. */
  private static final Duration DESTROY_TIME = Duration.ofSeconds(2);

  /**
   * A device shows no progress until it is done, and a watch that fell asleep meanwhile would wake
   * several per cent late. So it is roused often, until a sleep is small beside the wait.
   */
  private static final long AWAKE_NANOS = 50_000_000;

  private static final long ROUSE_NANOS = 1_000_000;

  private static final System.Logger LOG = System.getLogger(NativeComm.class.getName());

  private final Plugin plugin;
  private final Device device;
  private final Watch watch;
  private final Worker worker;

  /** Where init stores the handle. NCCL before 2.18 reads it again after init has returned. */
  private final Cell slot = new Cell(Long.BYTES);

  /** The {@code C_CCLComm}, once the plugin has given one. */
  private volatile long handle;

  private volatile boolean joined;
  private volatile boolean failed;
  private @Nullable Thread aborter;

  NativeComm(Plugin plugin, Device device, Watch watch) {
    this.plugin = plugin;
    this.device = device;
    this.watch = watch;
    this.worker = new Worker(plugin, device, watch);
  }

  void join(int size, byte[] id, int rank) {
    worker.run(
        () -> {
          try (Cell rootId = Cell.ofRootId(id)) {
            int status =
                plugin.status(
                    Entry.XCCL_COMM_INIT_RANK, size, rootId.address(), rank, slot.address());
            handle = slot.bytes().getLong(0);
            // A failed init may leave a communicator that only an abort can release.
            joined = status <= Plugin.WARNING || (handle != 0 && plugin.isNonblocking());
            plugin.check(Entry.XCCL_COMM_INIT_RANK, status);
          }
        });
    awaitQueued();
  }

  long handle() {
    return handle;
  }

  /**
   * Makes the calls, as one group if there are several, and returns once they are on their stream.
   */
  void queue(List<Invocation> calls) {
    if (calls.size() > 1
        && plugin.has(Entry.XCCL_GROUP_START)
        && plugin.has(Entry.XCCL_GROUP_END)) {
      worker.run(
          () -> {
            plugin.call(Entry.XCCL_GROUP_START);
            try {
              calls.forEach(call -> plugin.call(call.entry(), call.arguments()));
            } catch (RuntimeException e) {
              // Otherwise this thread's next calls would join the group.
              plugin.status(Entry.XCCL_GROUP_END);
              throw e;
            }
            plugin.call(Entry.XCCL_GROUP_END);
          });
      awaitQueued();
      return;
    }
    for (Invocation call : calls) {
      worker.run(() -> plugin.call(call.entry(), call.arguments()));
      awaitQueued();
    }
  }

  /** Whatever is put on the stream before this returns could overtake the call. */
  private void awaitQueued() {
    watch.progressed();
    while (isInProgress()) {
      watch.idle(null);
    }
  }

  /** Throws the communicator's asynchronous error, if it has one. */
  boolean isInProgress() {
    int status =
        plugin.has(Entry.XCCL_COMM_ASYNC_ERROR)
            ? plugin.status(Entry.XCCL_COMM_ASYNC_ERROR, handle)
            : Plugin.SUCCESS;
    if (status == Plugin.FAILED) {
      throw new XcclPeerLostException(plugin.explain(Entry.XCCL_COMM_ASYNC_ERROR, status), null);
    }
    plugin.check(Entry.XCCL_COMM_ASYNC_ERROR, status);
    return status == Plugin.WARNING;
  }

  void await(long stream) {
    if (plugin.has(Entry.QUERY_STREAM)) {
      awaitUntil(() -> device.ask(Entry.QUERY_STREAM, stream));
    } else if (plugin.has(Entry.SYNCHRONIZE_STREAM)) {
      worker.runAside(() -> device.call(Entry.SYNCHRONIZE_STREAM, stream));
    }
  }

  /** The error is looked at last too: a kernel that fails also ends, leaving wrong data. */
  void awaitUntil(BooleanSupplier finished) {
    watch.progressed();
    long start = System.nanoTime();
    long roused = start;
    while (!finished.getAsBoolean()) {
      isInProgress();
      watch.idle(null);
      long now = System.nanoTime();
      if (now - start < AWAKE_NANOS && now - roused > ROUSE_NANOS) {
        roused = now;
        watch.progressed();
      }
    }
    isInProgress();
  }

  /**
   * A driver may make an allocation wait for running kernels, which a dead peer would make for
   * ever. {@code owner} gets it even if this thread has given up by then.
   */
  Allocation allocate(Supplier<Allocation> allocator, Consumer<Allocation> owner) {
    AtomicReference<Allocation> made = new AtomicReference<>();
    worker.runAside(
        () -> {
          Allocation allocation = allocator.get();
          owner.accept(allocation);
          made.set(allocation);
        });
    return requireNonNull(made.get());
  }

  /** An abort can itself hang, so it gets a thread that nothing has to wait for. */
  void abort() {
    failed = true;
    if (joined && plugin.has(Entry.XCCL_COMM_ABORT)) {
      aborter =
          Daemons.start(
              "abort",
              () -> {
                worker.abandon();
                end();
              });
    }
  }

  /** Ends the communicator, and then runs {@code release}, which nothing can be using by then. */
  void close(Runnable release) {
    Thread aborting = aborter;
    boolean hopeless = aborting == null && worker.isStuck();
    CountDownLatch done = new CountDownLatch(1);
    worker.finishWith(
        () -> {
          if (aborting == null && joined) {
            end();
          }
          while (aborting != null && aborting.isAlive()) {
            LockSupport.parkNanos(1_000_000);
          }
          logFailure(release);
          slot.close();
          done.countDown();
        });
    if (hopeless || !Waits.uninterruptibly(done, failed ? ABORT_TIME : DESTROY_TIME)) {
      LOG.log(
          failed ? System.Logger.Level.WARNING : System.Logger.Level.DEBUG,
          "The backend {0} has not returned. Its memory is freed when it does.",
          plugin.name());
    }
  }

  private void end() {
    boolean aborts = failed && plugin.has(Entry.XCCL_COMM_ABORT);
    logFailure(
        () ->
            plugin.callIfPresent(aborts ? Entry.XCCL_COMM_ABORT : Entry.XCCL_DESTROY_COMM, handle));
  }

  private void logFailure(Runnable cleanUp) {
    try {
      device.makeCurrent();
      cleanUp.run();
    } catch (RuntimeException e) {
      LOG.log(
          System.Logger.Level.WARNING, "The backend " + plugin.name() + " failed to clean up", e);
    }
  }
}
