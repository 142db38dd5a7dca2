package org.xccl.plugin;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.xccl.bootstrap.Bootstrap;
import org.xccl.bootstrap.FailureDetector;
import org.xccl.common.DaemonThreads;
import org.xccl.common.Uninterruptibles;

/**
 * Ends a plugin's communicator, by abort or by destroy. Either may hang, so both run on threads
 * that the caller waits for only so long.
 */
final class Teardown {
  /** How long a close waits for an abort, and for a destroy. */
  private static final Duration ABORT_TIME = Duration.ofSeconds(10);

  private static final Duration DESTROY_TIME = Duration.ofSeconds(2);

  /**
   * How long an entry that has just started gets to end or to block. An earlier abort would free
   * the communicator while that entry uses it.
   */
  private static final Duration ENTERING_TIME = Duration.ofMillis(250);

  /** How long an interrupted entry gets to return, before a close stops waiting for it. */
  private static final Duration INTERRUPT_TIME = Duration.ofSeconds(3);

  private final Plugin plugin;
  private final Device device;
  private final Bootstrap bootstrap;
  private final BlockingCallThread worker;
  private final Watchdog watchdog;
  private final CommHandle handle;
  private final AtomicBoolean ended = new AtomicBoolean();
  private volatile @Nullable Thread aborter;

  /**
   * Whether the abort is put off, because an entry has not returned although it was interrupted.
   */
  private volatile boolean postponed;

  Teardown(
      Plugin plugin,
      Device device,
      Bootstrap bootstrap,
      BlockingCallThread worker,
      Watchdog watchdog,
      CommHandle handle) {
    this.plugin = plugin;
    this.device = device;
    this.bootstrap = bootstrap;
    this.worker = worker;
    this.watchdog = watchdog;
    this.handle = handle;
  }

  /** Starts to abort, unless it already has. Any thread may call it, and it does not block. */
  synchronized void abort() {
    if (aborter == null) {
      watchdog.abandon();
      worker.abandon();
      aborter = DaemonThreads.start("abort", this::runAbort);
    }
  }

  private void runAbort() {
    if (!Uninterruptibles.until(this::hasReturned, ENTERING_TIME)
        && plugin.has(TableFunction.XCCL_COMM_INTERRUPT)
        && handle.peek() != 0) {
      interrupt(handle.peek());
    }
    if (plugin.has(TableFunction.XCCL_COMM_ABORT)) {
      end(true);
    }
  }

  /**
   * Returns once no transfer uses the communicator, however long that takes: an abort would free it
   * under that thread, and crash the process.
   */
  private void interrupt(long comm) {
    Thread interrupter =
        DaemonThreads.start(
            "interrupt",
            () -> device.cleanUp(() -> plugin.call(TableFunction.XCCL_COMM_INTERRUPT, comm)));
    BooleanSupplier unused = () -> hasReturned() || device.isInBlockingEntry();
    Uninterruptibles.until(() -> unused.getAsBoolean() && !interrupter.isAlive(), INTERRUPT_TIME);
    if (!unused.getAsBoolean() && !handle.isJoining()) {
      postponed = true;
      Uninterruptibles.until(unused, Uninterruptibles.FOREVER);
      postponed = false;
    }
  }

  private boolean hasReturned() {
    return !worker.isRunning() && !watchdog.isInside();
  }

  /** Does nothing while an init is still running, since that would free what the init uses. */
  private void end(boolean aborts) {
    if (handle.needsRelease() && !ended.getAndSet(true)) {
      TableFunction entry =
          aborts && plugin.has(TableFunction.XCCL_COMM_ABORT)
              ? TableFunction.XCCL_COMM_ABORT
              : TableFunction.XCCL_DESTROY_COMM;
      device.cleanUp(() -> plugin.callIfPresent(entry, handle.get()));
    }
  }

  /**
   * Ends the communicator. NCCL's end can wait for a rank that is stopped, so memory is freed
   * first.
   *
   * @param mayStillLaunch whether the plugin has a call that is not yet on its stream
   * @param freeMemory waits for the streams, and frees the memory that their work used
   * @param releaseDevice comes last
   */
  void close(boolean mayStillLaunch, Runnable freeMemory, Runnable releaseDevice) {
    watchdog.stop();
    Thread aborting = aborter;
    BooleanSupplier mayDestroy = aborting == null ? leave() : () -> false;
    boolean freesFirst =
        aborting == null || (plugin.has(TableFunction.XCCL_COMM_ABORT) && !mayStillLaunch);
    Future<?> done =
        worker.submit(() -> {
          if (freesFirst) {
            device.cleanUp(freeMemory);
          }
          Uninterruptibles.until(
              () -> aborting == null || !aborting.isAlive(), Uninterruptibles.FOREVER);
          end(!mayDestroy.getAsBoolean());
          if (!freesFirst) {
            device.cleanUp(freeMemory);
          }
          device.cleanUp(releaseDevice);
          handle.close();
        });
    worker.shutDown();
    if (aborting == null) {
      // Another open rank is in this process, and this very thread may be the one to close it next.
      if (!bootstrap.failureDetector().hasOpenRankInProcess()) {
        Uninterruptibles.until(done::isDone, DESTROY_TIME);
      }
      return;
    }
    Uninterruptibles.until(
        () ->
            done.isDone()
                || postponed
                || (!aborting.isAlive() && worker.isRunning() && !ended.get()),
        ABORT_TIME);
    if (!done.isDone()) {
      System.getLogger(Teardown.class.getName())
          .log(Level.WARNING, unfinishedWarning(), plugin.name());
    }
  }

  private String unfinishedWarning() {
    if (handle.isJoining()) {
      return "The backend {0} cannot cancel its join, so a thread stays behind in it. For NCCL, the"
          + " cause is NCCL_COMM_BLOCKING=1, in the environment or in one of its configuration"
          + " files.";
    }
    return postponed
        ? "The backend {0} cannot interrupt a call, so its communicator and memory stay until that"
            + " returns. For NCCL, the cause is NCCL_COMM_BLOCKING=1 together with"
            + " NCCL_COMM_SPLIT_SHARE_RESOURCES=0."
        : "The backend {0} has not returned. Its memory is freed when it does.";
  }

  /**
   * A destroy may wait for the other ranks, and an abort may lose data that they have yet to
   * receive. So it destroys once all are closing, and aborts if one fails or the timeout passes.
   *
   * @return a function that waits for either outcome, and returns true to destroy
   */
  private BooleanSupplier leave() {
    FailureDetector failureDetector = bootstrap.failureDetector();
    Duration timeout = bootstrap.deadline().timeout();
    failureDetector.leaveAndListen();
    return () -> failureDetector.awaitOthersLeaving(timeout);
  }
}
