package org.xccl.job;

import org.xccl.job.internals.Mailbox;

/** A task's way to send {@link Event}s. */
final class DriverLine {
  /** Results below this cannot add up to anything that troubles a driver. */
  private static final long SMALL_RESULT_BYTES = 4 << 10;

  private final Mailbox.Sender sender;
  private final long resultLimit;
  private volatile boolean reported;

  DriverLine(String mailbox, long resultLimit) {
    this.sender = new Mailbox.Sender(mailbox);
    this.resultLimit = resultLimit;
  }

  void tell(Event event) {
    sender.send(event.toBytes());
  }

  /** Sends something that the driver must have before the job ends. */
  void deliver(Event event) {
    reported = true;
    tell(event);
  }

  /** Waits until the driver has every report, since the job may end as soon as this task does. */
  void flush() {
    if (reported) {
      sender.ask(new Event.Sending(0).toBytes());
    }
  }

  /** Waits until the driver has the failure, so that it comes before any that it causes. */
  void fail(Event.Failed failure) {
    boolean interrupted = Thread.interrupted();
    try {
      sender.ask(failure.toBytes());
    } catch (Exception ignored) {
      // The driver has already given up on this attempt.
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Throws if the driver could not take a result of this size. */
  void checkFits(long bytes) {
    if (bytes > resultLimit) {
      throw tooLarge("The result");
    }
  }

  /** Throws if the driver could not take this much on top of the other ranks' results. */
  void reserve(long bytes) {
    if (bytes > SMALL_RESULT_BYTES && !sender.ask(new Event.Sending(bytes).toBytes())) {
      throw tooLarge("What the ranks return together");
    }
  }

  private XcclJobException tooLarge(String what) {
    return new XcclJobException(
        what
            + " is more than the "
            + resultLimit
            + " bytes that the driver takes (spark.driver.maxResultSize, and"
            + " 2 GiB at most). Use mapPartitions, which leaves it in the executors.");
  }
}
