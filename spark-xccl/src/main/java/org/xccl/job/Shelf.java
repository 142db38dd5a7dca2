package org.xccl.job;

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
import org.xccl.mesh.Daemons;

/**
 * In an executor: the communicators that it keeps between jobs. Taking one makes it the task's
 * alone.
 */
final class Shelf {
  private static final long SWEEP_NANOS = 200_000_000;

  /**
   * What a job needs a communicator to be. It holds all that is fixed when one is joined.
   *
   * @param device empty on the CPU
   */
  record Kind(
      String application, String backend, int ranks, String device, TransportOptions transport) {}

  /**
   * A rank's end of a communicator.
   *
   * @param name the same for all the ends of one
   */
  record End(Kind kind, String name, ReusableCommunicator comm) {}

  private record Idle(End end, long since, Duration keepAlive) {}

  private static final List<Idle> IDLE = new ArrayList<>();
  private static boolean sweeping;

  private Shelf() {}

  static synchronized Optional<End> take(Predicate<Kind> suits) {
    Optional<Idle> found =
        IDLE.stream()
            .filter(idle -> suits.test(idle.end.kind) && idle.end.comm.isClean())
            .findFirst();
    found.ifPresent(IDLE::remove);
    return found.map(Idle::end);
  }

  static void put(End end, Duration keepAlive) {
    if (keepAlive.isZero()) {
      end.comm.close();
      return;
    }
    synchronized (Shelf.class) {
      IDLE.add(0, new Idle(end, System.nanoTime(), keepAlive));
      if (!sweeping) {
        sweeping = true;
        Daemons.start("shelf", Shelf::sweep);
      }
    }
  }

  /** Closing one end is enough: the other executors then find theirs unclean. */
  static void release(Predicate<Kind> which) {
    close(idle -> which.test(idle.end.kind));
  }

  private static void sweep() {
    do {
      LockSupport.parkNanos(SWEEP_NANOS);
      long now = System.nanoTime();
      close(
          idle ->
              !idle.end.comm.isClean()
                  || now - idle.since > TimeUnit.NANOSECONDS.convert(idle.keepAlive));
    } while (keepSweeping());
  }

  private static synchronized boolean keepSweeping() {
    sweeping = !IDLE.isEmpty();
    return sweeping;
  }

  private static void close(Predicate<Idle> which) {
    List<Idle> chosen;
    synchronized (Shelf.class) {
      chosen = IDLE.stream().filter(which).toList();
      IDLE.removeAll(chosen);
    }
    for (Idle idle : chosen) {
      try {
        idle.end.comm.close();
      } catch (XcclException e) {
        LoggerFactory.getLogger(Shelf.class).warn("An idle communicator could not be closed", e);
      }
    }
  }
}
