package org.xccl.job.event;

import java.io.Serializable;
import java.util.List;
import org.apache.commons.lang3.SerializationException;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkEnv;
import org.xccl.XcclAbortedException;
import org.xccl.XcclException;
import org.xccl.XcclMismatchException;
import org.xccl.XcclPeerLostException;
import org.xccl.XcclTimeoutException;
import org.xccl.job.Progress;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.Scheduler;
import org.xccl.job.shim.SparkSerialization;

/** What a task tells the driver while it runs. */
public sealed interface TaskEvent extends Serializable {
  /** The task has reached the rendezvous. */
  record Arrived(int task) implements TaskEvent {}

  /** The task has met the others, and knows its rank. */
  record RankAssigned(int task, int rank, String executor, String name) implements TaskEvent {}

  /** Rank 0 asks this before any function starts, so the driver knows for sure if none has. */
  record MayStart() implements TaskEvent {}

  /**
   * From rank 0: the functions have started.
   *
   * @param shareSizes how many rows each rank has
   */
  record Started(String transport, boolean reused, List<Long> shareSizes) implements TaskEvent {}

  /** Asks whether the driver has caught up with the messages so far. */
  record HasRoom() implements TaskEvent {}

  /** One call, in nanoseconds from the start of the ranks' functions. */
  record Span(String method, long bytes, long start, long nanos, long waitingNanos)
      implements Serializable {}

  record Traced(int rank, List<Span> spans) implements TaskEvent {}

  record Reported(List<Progress> batch) implements TaskEvent {}

  /** For whoever started the job: a state to go on from, or a piece of the result. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  record Posted(byte[] bytes) implements TaskEvent {}

  /** Asks whether the driver can take a result of this size on top of the other ranks'. */
  record Sending(long bytes) implements TaskEvent {}

  /**
   * The task is about to fail.
   *
   * @param secondary whether it only saw the communicator being aborted, for a reason that lies
   *     elsewhere
   * @param dyingExecutor the task's executor, if Spark ends it for this failure; otherwise empty
   * @param cause the exception in Java's serial form, which the driver may be unable to read
   */
  record Failed(
      String message, Retry retry, boolean secondary, String dyingExecutor, List<byte[]> cause)
      implements TaskEvent {
    public static Failed of(String name, Throwable thrown) {
      List<Throwable> chain = ExceptionUtils.getThrowableList(thrown);
      Retry retry = Retry.NEVER;
      for (Throwable link : chain) {
        if (link instanceof AttemptFailedException known) {
          retry = known.retry();
        } else if (link instanceof XcclPeerLostException || link instanceof XcclTimeoutException) {
          retry = Retry.COUNTED;
        }
      }
      boolean namesItsRanks =
          thrown instanceof XcclPeerLostException
              || thrown instanceof XcclTimeoutException
              || thrown instanceof XcclMismatchException
              || thrown instanceof XcclAbortedException
              || (thrown instanceof XcclException
                  && String.valueOf(thrown.getMessage()).startsWith("Rank "));
      String text = thrown instanceof XcclException ? thrown.getMessage() : thrown.toString();
      String message =
          namesItsRanks ? String.valueOf(text) : "The job failed in " + name + ": " + text;
      return new Failed(
          message,
          retry,
          chain.stream().anyMatch(XcclAbortedException.class::isInstance),
          Scheduler.endsExecutor(thrown) ? SparkEnv.get().executorId() : "",
          serialized(thrown));
    }

    private static List<byte[]> serialized(Throwable thrown) {
      try {
        return List.of(SerializationUtils.serialize(thrown));
      } catch (SerializationException holdsSomethingUnserializable) {
        return List.of();
      }
    }

    public AttemptFailedException toException() {
      Throwable thrown = null;
      try {
        thrown = cause.isEmpty() ? null : SparkSerialization.<Throwable>readJava(cause.get(0));
      } catch (Exception ignored) {
        // Its class is only on the executors; the message has its text.
      }
      return new AttemptFailedException(message, thrown, retry);
    }
  }
}
