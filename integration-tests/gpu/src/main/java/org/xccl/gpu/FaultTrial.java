package org.xccl.gpu;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.xccl.XcclPeerLostException;
import org.xccl.XcclTimeoutException;
import org.xccl.common.Uninterruptibles;

/**
 * Ranks of which the last is made to die or stop. The others must say so, give back what they held,
 * and then serve a new communicator from the same processes.
 */
final class FaultTrial implements AutoCloseable {
  static final String ALL_REDUCE = RankProgram.time(Form.QUEUED, 1 << 20, 1, true);

  /** How long a close may go on in the background. */
  private static final Duration RELEASE_TIME = Duration.ofSeconds(10);

  private final Ranks ranks;
  private final Deadline deadline;
  private List<ResourceCounts> baseline;
  private long joinNanos = Long.MAX_VALUE;

  /** Uses one communicator first, so that what a process sets up only once is not counted. */
  FaultTrial(Layout layout, Deadline deadline) {
    this.ranks = Ranks.ours(layout);
    this.deadline = deadline;
    try {
      baseline = useAndClose();
    } catch (Failed e) {
      ranks.close();
      throw e;
    }
  }

  Ranks ranks() {
    return ranks;
  }

  Deadline deadline() {
    return deadline;
  }

  /** The time of the fastest join so far. */
  long joinNanos() {
    return joinNanos;
  }

  List<Child> survivors() {
    return ranks.all().subList(0, ranks.all().size() - 1);
  }

  Child victim() {
    return ranks.all().get(survivors().size());
  }

  /** Gives the error with which every survivor answers its open command. */
  String awaitError(boolean victimIsStopped) {
    String expected =
        (victimIsStopped ? XcclTimeoutException.class : XcclPeerLostException.class).getName();
    List<String> errors = new ArrayList<>();
    for (Child survivor : survivors()) {
      try {
        survivor.answer(deadline);
      } catch (Failed e) {
        if (!String.valueOf(e.getMessage()).contains(expected)) {
          throw e;
        }
        errors.add(e.getMessage());
      }
    }
    if (errors.size() < survivors().size()) {
      throw new Failed("A call returned although a rank never made it.");
    }
    return errors.get(0);
  }

  void askSurvivorsToClose() {
    survivors().forEach(survivor -> survivor.send("close"));
    survivors().forEach(survivor -> survivor.answer(deadline));
  }

  /**
   * Waits for the clean-up, and gives what the first survivor that still holds anything has kept.
   */
  ResourceCounts awaitRelease() {
    Uninterruptibles.until(() -> kept().isNone(), RELEASE_TIME);
    return kept();
  }

  private ResourceCounts kept() {
    return IntStream.range(0, survivors().size())
        .mapToObj(rank -> ResourceCounts.of(survivors().get(rank)).minus(baseline.get(rank)))
        .filter(kept -> !kept.isNone())
        .findFirst()
        .orElse(new ResourceCounts(0, 0));
  }

  /** Replaces the victim, and proves that the survivors can work again. */
  void recover() {
    victim().kill();
    ranks.replace(survivors().size());
    baseline = useAndClose();
  }

  private List<ResourceCounts> useAndClose() {
    long start = System.nanoTime();
    ranks.join(deadline);
    joinNanos = Math.min(joinNanos, System.nanoTime() - start);
    ranks.ask(ALL_REDUCE, deadline);
    ranks.ask("swap", deadline);
    ranks.ask("close", deadline);
    // A close returns a moment before its last threads end.
    Uninterruptibles.until(
        () -> ResourceCounts.of(ranks.all().get(0)).threads() == 0, Duration.ofSeconds(1));
    return survivors().stream().map(ResourceCounts::of).toList();
  }

  @Override
  public void close() {
    ranks.close();
  }
}
