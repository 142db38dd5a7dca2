package org.xccl.cpu.algorithm;

import java.util.Arrays;
import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * All-reduce in a logarithmic number of rounds: in each, ranks whose positions differ in one bit
 * are partners. Ranks beyond the largest power of two first hand their data to one inside it, and
 * get the result back from that one.
 */
public final class ButterflyAllReduce {
  private ButterflyAllReduce() {}

  /** For small messages, in log₂ n rounds: partners swap all that they have, and both reduce it. */
  public static void byDoubling(
      SendRecv step,
      Reducer reducer,
      RankGroup group,
      Memory send,
      Memory recv,
      long at,
      long bytes) {
    int core = Integer.highestOneBit(group.size());
    if (foldIn(step, group, send, recv, at, bytes)) {
      for (int bit = 1; bit < core; bit <<= 1) {
        int peer = group.rankAt(group.me() ^ bit);
        reducer.unifyNaNs(bit << 1 == core);
        step.send(peer, recv, at, bytes)
            .receive(peer, recv, at, bytes)
            .reducingWith(recv, at)
            .overwriting()
            .run();
      }
      reducer.unifyNaNs(false);
      reducer.finish(recv, at, bytes);
    }
    foldOut(step, group, recv, at, bytes);
  }

  /**
   * For messages too short to fill a long ring, with the ring's bytes in 2 log₂ n rounds
   * (Rabenseifner's algorithm). Partners swap halves and reduce the half that they keep, until each
   * holds one share. Then they retrace those steps to collect the results.
   */
  public static void byHalving(
      SendRecv step,
      Reducer reducer,
      RankGroup group,
      Memory send,
      Memory recv,
      long at,
      long bytes) {
    int core = Integer.highestOneBit(group.size());
    if (foldIn(step, group, send, recv, at, bytes)) {
      long share = RingAllReduce.shareBytes(bytes, core);
      for (int bit = core >> 1; bit > 0; bit >>= 1) {
        long kept = swapHalves(step, group, bit, group.me(), share, recv, at, bytes);
        // The higher position's data comes first, so that every share has the same order.
        step.reducingWith(recv, kept).ownOperandFirst((group.me() & bit) != 0).run();
      }
      long mine = Math.min(bytes, group.me() * share);
      reducer.finish(recv, at + mine, Math.min(share, bytes - mine));
      for (int bit = 1; bit < core; bit <<= 1) {
        swapHalves(step, group, bit, group.me() ^ bit, share, recv, at, bytes);
        step.run();
      }
    }
    foldOut(step, group, recv, at, bytes);
  }

  /** Whether halving beats a ring, for a message too long for doubling. */
  public static boolean suitsHalving(RankGroup group, long bytes) {
    return group.size() > 3 && bytes < group.ringBytes();
  }

  /** The order in which {@link #byHalving} combines the inputs, with position 0 as the root. */
  static ReductionOrder halvingOrder(RankGroup group) {
    ReductionOrder[] partials = new ReductionOrder[group.size()];
    Arrays.setAll(partials, position -> new ReductionOrder.Input(group.wrap(-position)));
    for (int bit = Integer.highestOneBit(group.size()); bit > 0; bit >>= 1) {
      for (int low = 0; low < bit && low + bit < group.size(); low++) {
        partials[low] = new ReductionOrder.Combined(partials[low + bit], partials[low]);
      }
    }
    return partials[0];
  }

  /** Sets up receiving the {@code bit} shares around {@code position}; returns where they start. */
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

  /** Returns whether this rank takes part in the rounds, with its data now in {@code recv}. */
  private static boolean foldIn(
      SendRecv step, RankGroup group, Memory send, Memory recv, long at, long bytes) {
    int core = Integer.highestOneBit(group.size());
    int partner = group.me() ^ core;
    if (group.me() >= core) {
      step.send(group.rankAt(partner), send, at, bytes).run();
    } else if (partner < group.size()) {
      step.receive(group.rankAt(partner), recv, at, bytes).reducingWith(send, at).run();
    } else {
      Memory.copy(send, at, recv, at, bytes);
    }
    return group.me() < core;
  }

  private static void foldOut(SendRecv step, RankGroup group, Memory recv, long at, long bytes) {
    int partner = group.me() ^ Integer.highestOneBit(group.size());
    if (partner < group.me()) {
      step.receive(group.rankAt(partner), recv, at, bytes).run();
    } else if (partner < group.size()) {
      step.send(group.rankAt(partner), recv, at, bytes).run();
    }
  }
}
