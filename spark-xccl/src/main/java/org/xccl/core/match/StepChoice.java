package org.xccl.core.match;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.xccl.spi.Transfer;

/**
 * Chooses the transfers of a group that start next, for a backend that runs one step after another
 * and so would deadlock if ranks started their transfers in conflicting orders.
 *
 * <p>A rank offers the first remaining transfer to and from each peer, commits to a step of those,
 * and waits until its peers have committed too. A step is one of three kinds:
 *
 * <ol>
 *   <li>All that it has offered, once every peer has offered the counterpart.
 *   <li>One transfer to which the peer has already committed.
 *   <li>One transfer that a higher rank has offered.
 * </ol>
 *
 * No rank waits for one in the first kind of step, since that has taken up all its offers. The
 * second kind waits for no one, and the third only for a higher rank. So waits form no circle.
 */
final class StepChoice {
  /**
   * How long to wait for the first kind of step before taking another. Only speed depends on it:
   * with single steps, a ring of ranks runs one transfer at a time.
   */
  private static final long FULL_STEP_WAIT_NANOS = 2_000_000;

  private final int rank;
  private final Predicate<Transfer> canShareStep;
  private long waitEnd;
  private boolean waiting;

  StepChoice(int rank, Predicate<Transfer> canShareStep) {
    this.rank = rank;
    this.canShareStep = canShareStep;
  }

  /** The next step, or nothing if it is too early to tell. */
  List<OpenTransfer> among(List<OpenTransfer> offered) {
    boolean allCanShare =
        offered.size() == 1 || offered.stream().map(OpenTransfer::transfer).allMatch(canShareStep);
    if (allCanShare && offered.stream().allMatch(OpenTransfer::isAnswered)) {
      return List.copyOf(offered);
    }
    Optional<OpenTransfer> single =
        offered.stream()
            .filter(OpenTransfer::pollPeerCommitted)
            .findFirst()
            .or(() ->
                offered.stream()
                    .filter(each -> each.isAnswered() && each.transfer().peer() > rank)
                    .findFirst());
    return single.isEmpty() || (allCanShare && mayWaitForFullStep())
        ? List.of()
        : List.of(single.get());
  }

  private boolean mayWaitForFullStep() {
    if (!waiting) {
      waiting = true;
      waitEnd = System.nanoTime() + FULL_STEP_WAIT_NANOS;
    }
    return System.nanoTime() - waitEnd < 0;
  }
}
