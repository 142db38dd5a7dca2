package org.xccl.cpu;

import java.util.Arrays;
import org.xccl.memory.Memory;

/**
 * All-reduce in a logarithmic number of rounds: in each, ranks whose positions differ in one bit
 * are partners. Ranks beyond the largest power of two first hand their data to one inside it, and
 * get the result back from that one.
 */
final class ButterflyAllReduce {
  private ButterflyAllReduce() {}

  /** For small messages, in log₂ n rounds: partners swap all that they have, and both reduce it. */
  static void byDoubling(
      Step step, Reducer reducer, Team team, Memory send, Memory recv, long at, long bytes) {
    int core = Integer.highestOneBit(team.size());
    if (foldIn(step, team, send, recv, at, bytes)) {
      for (int bit = 1; bit < core; bit <<= 1) {
        int peer = team.rankAt(team.me() ^ bit);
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
    foldOut(step, team, recv, at, bytes);
  }

  /**
   * For messages too short to fill a long ring, with the ring's bytes in 2 log₂ n rounds
   * (Rabenseifner's algorithm). Partners swap halves and reduce the half that they keep, until each
   * holds one share. Then they retrace those steps to collect the results.
   */
  static void byHalving(
      Step step, Reducer reducer, Team team, Memory send, Memory recv, long at, long bytes) {
    int core = Integer.highestOneBit(team.size());
    if (foldIn(step, team, send, recv, at, bytes)) {
      long share = RingAllReduce.shareBytes(bytes, core);
      for (int bit = core >> 1; bit > 0; bit >>= 1) {
        long kept = swapHalves(step, team, bit, team.me(), share, recv, at, bytes);
        // The higher position's data comes first, so that every share has the same order.
        step.reducingWith(recv, kept).ownOperandFirst((team.me() & bit) != 0).run();
      }
      long mine = Math.min(bytes, team.me() * share);
      reducer.finish(recv, at + mine, Math.min(share, bytes - mine));
      for (int bit = 1; bit < core; bit <<= 1) {
        swapHalves(step, team, bit, team.me() ^ bit, share, recv, at, bytes);
        step.run();
      }
    }
    foldOut(step, team, recv, at, bytes);
  }

  /** Whether halving beats a ring, for a message too long for doubling. */
  static boolean suitsHalving(Team team, long bytes) {
    return team.size() > 3 && bytes < team.ringBytes();
  }

  /** The order in which {@link #byHalving} combines the inputs, with position 0 as the root. */
  static ReductionOrder halvingOrder(Team team) {
    ReductionOrder[] partials = new ReductionOrder[team.size()];
    Arrays.setAll(partials, position -> new ReductionOrder.Input(team.wrap(-position)));
    for (int bit = Integer.highestOneBit(team.size()); bit > 0; bit >>= 1) {
      for (int low = 0; low < bit && low + bit < team.size(); low++) {
        partials[low] = new ReductionOrder.Combined(partials[low + bit], partials[low]);
      }
    }
    return partials[0];
  }

  /** Sets up receiving the {@code bit} shares around {@code position}; returns where they start. */
  private static long swapHalves(
      Step step, Team team, int bit, int position, long share, Memory buffer, long at, long bytes) {
    int peer = team.rankAt(team.me() ^ bit);
    long in = Math.min(bytes, (position & -bit) * share);
    long out = Math.min(bytes, ((position ^ bit) & -bit) * share);
    step.send(peer, buffer, at + out, Math.min(bit * share, bytes - out));
    step.receive(peer, buffer, at + in, Math.min(bit * share, bytes - in));
    return at + in;
  }

  /** Returns whether this rank takes part in the rounds, with its data now in {@code recv}. */
  private static boolean foldIn(
      Step step, Team team, Memory send, Memory recv, long at, long bytes) {
    int core = Integer.highestOneBit(team.size());
    int partner = team.me() ^ core;
    if (team.me() >= core) {
      step.send(team.rankAt(partner), send, at, bytes).run();
    } else if (partner < team.size()) {
      step.receive(team.rankAt(partner), recv, at, bytes).reducingWith(send, at).run();
    } else {
      Memory.copy(send, at, recv, at, bytes);
    }
    return team.me() < core;
  }

  private static void foldOut(Step step, Team team, Memory recv, long at, long bytes) {
    int partner = team.me() ^ Integer.highestOneBit(team.size());
    if (partner < team.me()) {
      step.receive(team.rankAt(partner), recv, at, bytes).run();
    } else if (partner < team.size()) {
      step.send(team.rankAt(partner), recv, at, bytes).run();
    }
  }
}
