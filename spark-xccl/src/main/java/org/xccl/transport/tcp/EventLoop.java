package org.xccl.transport.tcp;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.xccl.common.DaemonThreads;

/** One daemon thread that runs tasks, timers and socket callbacks in turn. */
public final class EventLoop {
  private record Timer(long due, Runnable task) {}

  private final Selector selector;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final List<Timer> timers = new ArrayList<>();
  private final Consumer<Throwable> onCrash;
  private volatile boolean closed;

  private EventLoop(Consumer<Throwable> onCrash) throws IOException {
    this.selector = Selector.open();
    this.onCrash = onCrash;
  }

  public static EventLoop start(String name, Consumer<Throwable> onCrash) throws IOException {
    EventLoop loop = new EventLoop(onCrash);
    DaemonThreads.start(name, loop::run);
    return loop;
  }

  /** Runs a task on the loop. Safe from any thread. */
  public void execute(Runnable task) {
    tasks.add(task);
    selector.wakeup();
  }

  /** Only on the loop's thread. */
  public void after(Duration delay, Runnable task) {
    timers.add(new Timer(System.nanoTime() + TimeUnit.NANOSECONDS.convert(delay), task));
  }

  /** Calls back whenever the channel is ready, and closes it with the loop. Only on its thread. */
  public SelectionKey register(
      java.nio.channels.SelectableChannel channel, int interest, Runnable callback)
      throws IOException {
    return channel.register(selector, interest, callback);
  }

  /** Closes every channel but one, and goes on serving that. */
  public void closeAllBut(Closeable kept) {
    execute(() ->
        selector.keys().stream()
            .map(SelectionKey::channel)
            .filter(channel -> !channel.equals(kept))
            .forEach(EventLoop::closeQuietly));
  }

  public void close() {
    closed = true;
    selector.wakeup();
  }

  private void run() {
    try {
      while (!closed) {
        selector.select(key -> ((Runnable) key.attachment()).run(), runDueTimers());
        runTasks();
      }
      runTasks(); // a late task may register a channel, which must be closed below
    } catch (IOException | RuntimeException | Error e) {
      onCrash.accept(e);
    } finally {
      selector.keys().forEach(key -> closeQuietly(key.channel()));
      closeQuietly(selector);
    }
  }

  private void runTasks() {
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
  }

  /** Returns the milliseconds until the next timer, or 0, which {@code select} takes as none. */
  private long runDueTimers() {
    long now = System.nanoTime();
    List<Timer> due = timers.stream().filter(timer -> timer.due - now <= 0).toList();
    timers.removeAll(due);
    due.forEach(timer -> timer.task.run());
    return timers.stream()
        .mapToLong(timer -> Math.max(1, (timer.due - now) / 1_000_000))
        .min()
        .orElse(0);
  }

  static void closeQuietly(Closeable resource) {
    try {
      resource.close();
    } catch (IOException ignored) {
      // The descriptor is released either way, and nothing more will pass through it.
    }
  }
}
