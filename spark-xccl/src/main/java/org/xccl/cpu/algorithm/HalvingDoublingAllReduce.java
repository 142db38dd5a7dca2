package org.xccl.cpu.algorithm;

import java.util.Arrays;
import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * All-reduce for messages too short to fill a long ring. It sends as few bytes as a ring, in 2 log₂
 * n rounds (Rabenseifner's algorithm). Ranks whose positions differ in one bit exchange halves and
 * reduce the half that they keep, until each holds one share. Then they retrace those steps to
 * collect the results. {@link PowerOfTwoFold} deals with other group sizes than powers of two.
 */
public final class HalvingDoublingAllReduce {
  private HalvingDoublingAllReduce() {}

  public static void run(
      SendRecv step,
      Reducer reducer,
      RankGroup group,
      Memory send,
      Memory recv,
      long at,
      long bytes) {
    int powerOfTwo = Integer.highestOneBit(group.size());
    if (PowerOfTwoFold.foldIn(step, group, send, recv, at, bytes)) {
      long share = RingAllReduce.shareBytes(bytes, powerOfTwo);
      for (int bit = powerOfTwo >> 1; bit > 0; bit >>= 1) {
        long kept = swapHalves(step, group, bit, group.me(), share, recv, at, bytes);
        // The higher position's data comes first, so that every share has the same order.
        step.reducingWith(recv, kept).ownOperandFirst((group.me() & bit) != 0).run();
      }
      long mine = Math.min(bytes, group.me() * share);
      reducer.finish(recv, at + mine, Math.min(share, bytes - mine));
      for (int bit = 1; bit < powerOfTwo; bit <<= 1) {
        swapHalves(step, group, bit, group.me() ^ bit, share, recv, at, bytes);
        step.run();
      }
    }
    PowerOfTwoFold.foldOut(step, group, recv, at, bytes);
  }

  /** The order in which {@link #run} combines the inputs, with position 0 as the root. */
  static ReductionOrder order(RankGroup group) {
    ReductionOrder[] partials = new ReductionOrder[group.size()];
    Arrays.setAll(partials, position -> new ReductionOrder.Input(group.wrap(-position)));
    for (int bit = Integer.highestOneBit(group.size()); bit > 0; bit >>= 1) {
      for (int low = 0; low < bit && low + bit < group.size(); low++) {
        partials[low] = new ReductionOrder.Combined(partials[low + bit], partials[low]);
      }
    }
    return partials[0];
  }

  /**
   * Sets up an exchange with the partner across {@code bit}. This rank receives the aligned run of
   * {@code bit} shares that holds {@code position}, and sends the run beside it. Returns where the
   * received run starts.
   */
  private static long swapHalves(
      SendRecv step,
      RankGroup group,
      int bit,
      int position,
      long share,
      Memory buffer,
      long at,
      long bytes) {
    int peer = group.rankAt(group.me() ^ bit);
    long in = Math.min(bytes, (position & -bit) * share);
    long out = Math.min(bytes, ((position ^ bit) & -bit) * share);
    step.send(peer, buffer, at + out, Math.min(bit * share, bytes - out));
    step.receive(peer, buffer, at + in, Math.min(bit * share, bytes - in));
    return at + in;
  }
}
