package org.xccl.job.rank;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.slf4j.LoggerFactory;
import org.xccl.ReusableCommunicator;
import org.xccl.XcclException;
import org.xccl.common.DaemonThreads;

/**
 * In an executor: the communicators that it keeps between jobs. A task that takes one removes it
 * from the cache, so no other task can use it.
 */
public final class CommunicatorCache {
  private static final long SWEEP_NANOS = 200_000_000;

  /**
   * All that is fixed when a communicator is joined. A job can reuse only one with an equal key.
   *
   * @param device empty on the CPU
   */
  public record Key(
      String application, String backend, int ranks, String device, TransportOptions transport) {}

  /**
   * One rank of a communicator.
   *
   * @param name the same for all ranks of that communicator
   */
  record Entry(Key key, String name, ReusableCommunicator comm) {}

  private record Idle(Entry cached, long since, Duration keepAlive) {}

  private static final List<Idle> IDLE = new ArrayList<>();
  private static boolean sweeping;

  private CommunicatorCache() {}

  static synchronized Optional<Entry> take(Predicate<Key> suits) {
    Optional<Idle> found =
        IDLE.stream()
            .filter(idle -> suits.test(idle.cached.key) && idle.cached.comm.isClean())
            .findFirst();
    found.ifPresent(IDLE::remove);
    return found.map(Idle::cached);
  }

  static void put(Entry cached, Duration keepAlive) {
    if (keepAlive.isZero()) {
      cached.comm.close();
      return;
    }
    synchronized (CommunicatorCache.class) {
      IDLE.add(0, new Idle(cached, System.nanoTime(), keepAlive));
      if (!sweeping) {
        sweeping = true;
        DaemonThreads.start("communicator-cache", CommunicatorCache::sweep);
      }
    }
  }

  /**
   * Closes the matching communicators. Other executors notice that a rank has left, and close
   * theirs.
   */
  public static void release(Predicate<Key> which) {
    close(idle -> which.test(idle.cached.key));
  }

  private static void sweep() {
    do {
      LockSupport.parkNanos(SWEEP_NANOS);
      long now = System.nanoTime();
      close(idle ->
          !idle.cached.comm.isClean()
              || now - idle.since > TimeUnit.NANOSECONDS.convert(idle.keepAlive));
    } while (keepSweeping());
  }

  private static synchronized boolean keepSweeping() {
    sweeping = !IDLE.isEmpty();
    return sweeping;
  }

  private static void close(Predicate<Idle> which) {
    List<Idle> chosen;
    synchronized (CommunicatorCache.class) {
      chosen = IDLE.stream().filter(which).toList();
      IDLE.removeAll(chosen);
    }
    for (Idle idle : chosen) {
      try {
        idle.cached.comm.close();
      } catch (XcclException e) {
        LoggerFactory.getLogger(CommunicatorCache.class)
            .warn("An idle communicator could not be closed", e);
      }
    }
  }
}
