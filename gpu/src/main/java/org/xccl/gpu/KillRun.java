package org.xccl.gpu;

import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.xccl.XcclPeerLostException;

/**
 * Kills a rank while the others' kernels wait for it. They must say so, and then serve a new
 * communicator from the same processes.
 */
record KillRun(double secondsToNotice, String error) implements Findings {
  private static final String ALL_REDUCE = "time " + Form.QUEUED + " 1048576 1";
  private static final long LAUNCH_NANOS = 500_000_000;

  static KillRun on(Layout layout, Deadline deadline) {
    try (Ranks ranks = Ranks.ours(layout)) {
      ranks.join(deadline);
      ranks.ask(ALL_REDUCE, deadline);
      int victim = layout.ranks() - 1;
      List<Child> survivors = ranks.all().subList(0, victim);
      survivors.forEach(child -> child.send(ALL_REDUCE));
      LockSupport.parkNanos(LAUNCH_NANOS);
      long start = System.nanoTime();
      ranks.all().get(victim).kill();
      List<String> errors = survivors.stream().map(child -> lossIn(child, deadline)).toList();
      double seconds = (System.nanoTime() - start) / 1e9;
      ranks.replace(victim);
      ranks.join(deadline);
      ranks.ask(ALL_REDUCE, deadline);
      return new KillRun(seconds, errors.get(0));
    }
  }

  /** Over sockets NCCL may see the broken connection first, and then the error is its own. */
  private static String lossIn(Child survivor, Deadline deadline) {
    try {
      survivor.answer(deadline);
    } catch (Failed e) {
      String error = String.valueOf(e.getMessage());
      if (error.contains(XcclPeerLostException.class.getName())
          || error.contains("xccl_comm_async_error of the backend")) {
        return error;
      }
      throw e;
    }
    throw new Failed("An all-reduce returned although a rank never made it.");
  }

  @Override
  public List<String> summary() {
    return List.of("noticed in %.3f s, and the next communicator works".formatted(secondsToNotice));
  }
}
