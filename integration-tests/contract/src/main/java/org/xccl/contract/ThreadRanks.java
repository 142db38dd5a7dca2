package org.xccl.contract;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.CommunicatorOptions;
import org.xccl.UniqueId;

/**
 * The ranks of one communicator, each on a thread of its own in this JVM. A rank keeps its thread
 * from joining to closing, as a device backend needs.
 *
 * <p>When a rank throws, it aborts the communicator so that no other waits for it. The caller then
 * gets an {@link AssertionError} caused by the first failure, with the later ones suppressed.
 */
public final class ThreadRanks implements AutoCloseable {
  private final List<ExecutorService> threads;
  private final AtomicReferenceArray<@Nullable Communicator> communicators;
  private final AtomicBoolean failed = new AtomicBoolean();

  private ThreadRanks(int size) {
    threads = IntStream.range(0, size).mapToObj(ThreadRanks::newThread).toList();
    communicators = new AtomicReferenceArray<>(size);
  }

  /** Options that keep an id or a rank on the loopback interface. */
  public static CommunicatorOptions loopback() {
    return CommunicatorOptions.defaults().withAddress(InetAddress.getLoopbackAddress());
  }

  /** Joins, runs {@code body}, and has each rank close as soon as it is done itself. */
  public static void run(Backend backend, List<CommunicatorOptions> options, Check.Body body) {
    try (ThreadRanks ranks = join(backend, options)) {
      ranks.run(comm -> {
        body.run(comm);
        comm.close();
      });
    }
  }

  /** Joins one rank for each of the options. The id is made with rank 0's. */
  public static ThreadRanks join(Backend backend, List<CommunicatorOptions> options) {
    return join(backend, backend.uniqueId(options.get(0)), options);
  }

  /** The same, with an id that the caller made. */
  public static ThreadRanks join(Backend backend, UniqueId id, List<CommunicatorOptions> options) {
    ThreadRanks ranks = new ThreadRanks(options.size());
    try {
      ranks.onEach(rank ->
          ranks.communicators.set(
              rank,
              backend.initRank(
                  options.size(), id, rank, ranks.givingUpOnFailure(options.get(rank)))));
    } catch (AssertionError e) {
      ranks.close();
      throw e;
    }
    return ranks;
  }

  /** A rank that fails to join has no communicator to abort, so the others are cancelled. */
  private CommunicatorOptions givingUpOnFailure(CommunicatorOptions options) {
    return options.withCancellation(() -> failed.get() || options.cancelled().getAsBoolean());
  }

  /** Runs {@code body} on every rank at once, and returns when all have finished. */
  public void run(Check.Body body) {
    onEach(rank -> body.run(communicator(rank)));
  }

  /** A rank's communicator, for calls from another thread such as {@code abort}. */
  public Communicator communicator(int rank) {
    return requireNonNull(communicators.get(rank));
  }

  @Override
  public void close() {
    if (threads.get(0).isShutdown()) {
      return;
    }
    try {
      onEach(rank -> ifJoined(rank, Communicator::close));
    } finally {
      threads.forEach(ExecutorService::shutdown);
    }
  }

  private void onEach(IntConsumer action) {
    List<Throwable> failures = new CopyOnWriteArrayList<>();
    CompletableFuture.allOf(
            IntStream.range(0, threads.size())
                .mapToObj(rank ->
                    CompletableFuture.runAsync(
                        () -> attempt(rank, action, failures), threads.get(rank)))
                .toArray(CompletableFuture<?>[]::new))
        .join();
    if (!failures.isEmpty()) {
      AssertionError error =
          new AssertionError(
              failures.size()
                  + " of "
                  + threads.size()
                  + " ranks failed, first with "
                  + failures.get(0),
              failures.get(0));
      failures.stream().skip(1).forEach(error::addSuppressed);
      throw error;
    }
  }

  private void attempt(int rank, IntConsumer action, List<Throwable> failures) {
    try {
      action.accept(rank);
    } catch (RuntimeException | Error e) {
      failures.add(e);
      Communicator comm = communicators.get(rank);
      if (comm == null) {
        failed.set(true);
      } else {
        comm.abort(e);
      }
    }
  }

  private void ifJoined(int rank, Consumer<Communicator> action) {
    Communicator comm = communicators.get(rank);
    if (comm != null) {
      action.accept(comm);
    }
  }

  private static ExecutorService newThread(int rank) {
    return Executors.newSingleThreadExecutor(task -> {
      Thread thread = new Thread(task, "rank-" + rank);
      thread.setDaemon(true);
      return thread;
    });
  }
}
