package org.xccl.plugin;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Bounds the calls that are unfinished on streams. A device takes only so much work before the next
 * launch blocks, about 1,000 items on a CUDA stream, and a call is several. With this bound, a rank
 * that is far ahead of its peers waits in Java instead, where it notices every kind of failure.
 */
final class CallWindow {
  private static final int CALLS_PER_EVENT = 32;
  private static final int MOST_EVENTS = 4;

  /** So many calls can be unfinished without making the next one wait. */
  static final int SIZE = CALLS_PER_EVENT * MOST_EVENTS;

  private final Device device;
  private final NativeComm comm;
  private final StreamTracker tracker;

  /** An event after each of the last batches of calls, oldest first. */
  private final Deque<Long> events = new ArrayDeque<>();

  private long calls;

  CallWindow(Device device, NativeComm comm, StreamTracker tracker) {
    this.device = device;
    this.comm = comm;
    this.tracker = tracker;
  }

  /** Counts a call that has been put on a stream, and waits if the window is then full. */
  void add(long stream) {
    if (++calls % CALLS_PER_EVENT != 0) {
      return;
    }
    if (!device.hasEvents()) {
      if (calls % SIZE == 0) {
        drain();
      }
      return;
    }
    if (events.size() < MOST_EVENTS) {
      events.add(device.create(TableFunction.CREATE_EVENT));
    } else {
      long oldest = events.element();
      comm.awaitUntil(() -> device.ask(TableFunction.QUERY_EVENT, oldest));
      events.add(events.remove());
    }
    device.call(TableFunction.RECORD_EVENT, stream, events.getLast());
  }

  /** How many calls have been put on streams so far. */
  long calls() {
    return calls;
  }

  /** Waits until all of them have finished. */
  void drain() {
    comm.awaitUntil(() -> !tracker.isBusy());
  }

  void close() {
    events.forEach(event -> device.call(TableFunction.DESTROY_EVENT, event));
  }
}
