package org.xccl.job.event;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * On the driver: answers the tasks' questions, and queues their other events for the job's thread.
 */
public final class TaskEventQueue {
  /** Tasks stop sending once this much is queued, as it is behind a slow progress listener. */
  private static final long MAX_QUEUED_BYTES = 8 << 20;

  private enum Start {
    UNDECIDED,
    ALLOWED,
    REFUSED
  }

  private final long resultLimit;
  private final BlockingQueue<Queued> queue = new LinkedBlockingQueue<>();
  private final AtomicLong queuedBytes = new AtomicLong();
  private final AtomicLong resultBytes = new AtomicLong();
  private final AtomicReference<Start> start = new AtomicReference<>(Start.UNDECIDED);

  /** No function starts before this, since the driver may yet withdraw the stage. */
  private final CompletableFuture<Boolean> followed = new CompletableFuture<>();

  private record Queued(TaskEvent event, int bytes) {}

  public TaskEventQueue(long resultLimit) {
    this.resultLimit = resultLimit;
  }

  /** Runs on Spark's RPC threads, and returns the answer if the message is a question. */
  public CompletableFuture<Boolean> receive(byte[] message) {
    TaskEvent event = Messages.fromBytes(message, TaskEvent.class);
    return event instanceof TaskEvent.MayStart
        ? followed.thenApply(unused -> start.compareAndSet(Start.UNDECIDED, Start.ALLOWED))
        : CompletableFuture.completedFuture(answer(event, message.length));
  }

  private boolean answer(TaskEvent event, int bytes) {
    if (event instanceof TaskEvent.Sending sending) {
      return resultBytes.addAndGet(sending.bytes()) <= resultLimit;
    } else if (event instanceof TaskEvent.HasRoom) {
      return queuedBytes.get() < MAX_QUEUED_BYTES;
    }
    queuedBytes.addAndGet(bytes);
    return queue.add(new Queued(event, bytes));
  }

  public @Nullable TaskEvent poll(long nanos) throws InterruptedException {
    Queued next = queue.poll(nanos, TimeUnit.NANOSECONDS);
    if (next == null) {
      return null;
    }
    queuedBytes.addAndGet(-next.bytes);
    return next.event;
  }

  public boolean isEmpty() {
    return queue.isEmpty();
  }

  /** The driver will follow these tasks to their end. */
  public void allowStart() {
    followed.complete(true);
  }

  /** Returns true if no function has started. None will then. */
  public boolean preventStart() {
    start.compareAndSet(Start.UNDECIDED, Start.REFUSED);
    followed.complete(false);
    return start.get() == Start.REFUSED;
  }
}
