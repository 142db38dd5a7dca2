package org.xccl;

/**
 * Is told of each call that a communicator completes, on the thread that made it. It must be quick.
 */
@FunctionalInterface
public interface CallListener {
  /**
   * A call has returned. On a device stream that is when it was queued, and the wait shows in
   * {@code synchronize}.
   *
   * @param method such as {@code allReduce}
   * @param bytes the size of the call's larger buffer, or of all that it sends and receives
   * @param start when it began, by {@link System#nanoTime}
   * @param nanos how long it took
   * @param waitingNanos how much of that it spent idle, waiting for other ranks or for the device
   */
  void called(String method, long bytes, long start, long nanos, long waitingNanos);
}
