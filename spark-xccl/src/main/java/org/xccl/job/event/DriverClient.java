package org.xccl.job.event;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.xccl.common.DaemonThreads;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.Progress;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.DriverEndpoint;

/** A task's way to send {@link TaskEvent}s. */
public final class DriverClient {
  /** Smaller results skip the driver's check of the total size. */
  private static final long SMALL_RESULT_BYTES = 4 << 10;

  /** After sending this much, a task waits until the driver has room for more. */
  private static final long WINDOW_BYTES = 1 << 20;

  /** A message costs the driver far more than a report in it, so reports travel in batches. */
  private static final int REPORTS_IN_A_BATCH = 1000;

  private static final Executor AFTER_BATCHING_DELAY =
      CompletableFuture.delayedExecutor(
          10, TimeUnit.MILLISECONDS, work -> DaemonThreads.start("report", work));

  private final DriverEndpoint.Sender sender;
  private final long resultLimit;
  private final BooleanSupplier cancelled;
  private final List<Progress> reports = new ArrayList<>();
  private boolean batchIsScheduled;
  private long unconfirmedBytes;
  private boolean mustFlush;

  public DriverClient(String endpoint, long resultLimit, BooleanSupplier cancelled) {
    this.sender = new DriverEndpoint.Sender(endpoint);
    this.resultLimit = resultLimit;
    this.cancelled = cancelled;
  }

  public synchronized void tell(TaskEvent event) {
    if (unconfirmedBytes >= WINDOW_BYTES) {
      unconfirmedBytes = 0;
      Uninterruptibles.until(
          () -> cancelled.getAsBoolean() || ask(new TaskEvent.HasRoom()), Uninterruptibles.FOREVER);
    }
    send(event);
  }

  private void send(TaskEvent event) {
    byte[] bytes = Messages.toBytes(event);
    unconfirmedBytes += bytes.length;
    sender.send(bytes);
  }

  public boolean ask(TaskEvent event) {
    return sender.ask(Messages.toBytes(event));
  }

  /** Sends something that the driver must have before the job ends. */
  public synchronized void deliver(TaskEvent event) {
    mustFlush = true;
    tell(event);
  }

  /** The first report after a pause leaves at once, and those that follow it in batches. */
  public synchronized void report(Progress progress) {
    reports.add(progress);
    if (!batchIsScheduled || reports.size() == REPORTS_IN_A_BATCH) {
      deliver(takeReports());
    }
    if (!batchIsScheduled) {
      batchIsScheduled = true;
      AFTER_BATCHING_DELAY.execute(this::sendBatch);
    }
  }

  /** Goes on for as long as there are reports. */
  private synchronized void sendBatch() {
    batchIsScheduled = !reports.isEmpty();
    if (batchIsScheduled) {
      try {
        deliver(takeReports());
      } catch (Exception ignored) {
        // The driver has given up on this attempt, and is about to kill the task.
      }
      AFTER_BATCHING_DELAY.execute(this::sendBatch);
    }
  }

  private TaskEvent takeReports() {
    TaskEvent batch = new TaskEvent.Reported(List.copyOf(reports));
    reports.clear();
    return batch;
  }

  private synchronized void sendReports() {
    if (!reports.isEmpty()) {
      send(takeReports());
    }
  }

  /** Waits until the driver has every report, since the job may end as soon as this task does. */
  public synchronized void flush() {
    sendReports();
    if (mustFlush) {
      ask(new TaskEvent.Sending(0));
    }
  }

  /**
   * Waits until the driver has the failure, so that it comes before any that it causes.
   *
   * @param sendFirst sends what the driver should have before it
   */
  public void fail(TaskEvent.Failed failure, Runnable sendFirst) {
    boolean interrupted = Thread.interrupted();
    try {
      sendFirst.run();
      sendReports();
      ask(failure);
    } catch (Exception ignored) {
      // The driver has already given up on this attempt.
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Throws if the driver could not take a result of this size. */
  public void checkFits(long bytes) {
    if (bytes > resultLimit) {
      throw tooLarge("The result");
    }
  }

  /** Throws if the driver could not take this much on top of the other ranks' results. */
  public void reserve(long bytes) {
    if (bytes > SMALL_RESULT_BYTES && !ask(new TaskEvent.Sending(bytes))) {
      throw tooLarge("What the ranks return together");
    }
  }

  private AttemptFailedException tooLarge(String what) {
    return new AttemptFailedException(
        what
            + " is more than the "
            + resultLimit
            + " bytes that the driver takes (spark.driver.maxResultSize, and"
            + " 2 GiB at most). Use mapPartitions, which leaves it in the executors.");
  }
}
