package org.xccl.ml.compute;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.xccl.common.DaemonThreads;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.shim.Tasks;

/**
 * The threads on which one task computes: the one that made the team, and workers for its other
 * cores. Workers start when a loop first needs them, have the task's {@link TaskContext}, and end
 * in {@link #close}.
 *
 * <p>Which thread runs which index of a loop is left to chance, so results must not depend on it.
 */
public final class ThreadTeam implements AutoCloseable {
  /** A team without workers, which any thread may use, also outside Spark. */
  public static final ThreadTeam SERIAL = new ThreadTeam(1);

  /**
   * How long a thread spins before it sleeps. An optimiser's loops follow each other within
   * microseconds, and waking a thread takes longer than a short loop does.
   */
  private static final long SPIN_NANOS = 100_000;

  /** Works on the indices from {@code from} up to, but not including, {@code to}. */
  public interface RangeAction {
    void run(int from, int to);
  }

  private final int size;
  private final Thread owner = Thread.currentThread();
  private final List<Thread> workers = new ArrayList<>();
  private volatile @Nullable Loop running;
  private volatile boolean closed;

  public ThreadTeam(int size) {
    this.size = size;
  }

  /** The number of threads, the caller's included. */
  public int size() {
    return size;
  }

  /**
   * Runs the body for each index below {@code count}, and returns when no call of it is running. If
   * a call throws, the indices that have not begun are skipped, and this method throws the same
   * exception. A loop inside a parallel loop runs on its caller's thread alone.
   */
  public void forEach(int count, IntConsumer body) {
    if (size == 1 || count <= 1 || running != null) {
      for (int i = 0; i < count; i++) {
        body.accept(i);
      }
      return;
    }
    int wanted = Math.min(size, count) - 1;
    while (workers.size() < wanted) {
      startWorker();
    }
    Loop loop = new Loop(count, body);
    running = loop;
    workers.subList(0, wanted).forEach(LockSupport::unpark);
    loop.takePart();
    await(loop::isDone);
    running = null;
    Throwable failure = loop.failure.get();
    if (failure != null) {
      throw ThreadTeam.<RuntimeException>unchecked(failure);
    }
  }

  /** Like {@link #forEach}, for ranges of {@code step} indices. The last range may be shorter. */
  public void forEachRange(int count, int step, RangeAction body) {
    forEach(
        (int) ((count + step - 1L) / step),
        i -> body.run(i * step, (int) Math.min(count, (i + 1L) * step)));
  }

  @Override
  public void close() {
    closed = true;
    workers.forEach(LockSupport::unpark);
    Uninterruptibles.until(
        () -> workers.stream().noneMatch(Thread::isAlive), Uninterruptibles.FOREVER);
  }

  private void startWorker() {
    TaskContext task = TaskContext.get();
    workers.add(
        DaemonThreads.start(
            "compute-" + task.taskAttemptId() + "-" + (workers.size() + 1),
            () -> Tasks.callIn(task, this::serve)));
  }

  private boolean serve() {
    while (!closed) {
      await(() -> closed || hasWork());
      Loop loop = running;
      if (loop != null && loop.takePart()) {
        LockSupport.unpark(owner);
      }
    }
    return true;
  }

  private boolean hasWork() {
    Loop loop = running;
    return loop != null && loop.next.get() < loop.count;
  }

  /** An interrupt does not end the wait, and stays pending. */
  private static void await(BooleanSupplier condition) {
    long start = System.nanoTime();
    boolean interrupted = false;
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start < SPIN_NANOS) {
        Thread.onSpinWait();
      } else {
        LockSupport.park();
        interrupted |= Thread.interrupted();
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Throws even a checked exception as it is, since Scala code throws those undeclared. */
  @SuppressWarnings("unchecked")
  private static <T extends Throwable> RuntimeException unchecked(Throwable failure) throws T {
    throw (T) failure;
  }

  private static final class Loop {
    final int count;
    final IntConsumer body;
    final AtomicInteger next = new AtomicInteger();
    final AtomicInteger ended = new AtomicInteger();
    final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    Loop(int count, IntConsumer body) {
      this.count = count;
      this.body = body;
    }

    /** Runs indices until none is left, and returns whether the whole loop is then done. */
    boolean takePart() {
      int taken = 0;
      for (int i = next.getAndIncrement(); i < count; i = next.getAndIncrement(), taken++) {
        try {
          if (failure.get() == null) {
            body.accept(i);
          }
        } catch (Throwable e) {
          failure.compareAndSet(null, e);
        }
      }
      return ended.addAndGet(taken) == count;
    }

    boolean isDone() {
      return ended.get() == count;
    }
  }
}
