package org.xccl.cpu;

import org.xccl.memory.Memory;

/**
 * All-gather in log₂ n rounds, for small parts. A rank collects the parts in scratch memory, its
 * own first and then its successors'. Each round it passes all it has to the rank that far back.
 */
final class BruckAllGather {
  private BruckAllGather() {}

  /** {@code starts} is as for {@link RingAllGather}. */
  static void run(Step step, Scratch scratch, Team team, Memory send, Memory recv, long[] starts) {
    int n = team.size();
    Memory parts = scratch.area(0, recv.bytes());
    Memory.copy(send, 0, parts, 0, send.bytes());
    for (int have = 1; have < n; have *= 2) {
      int more = Math.min(have, n - have);
      step.send(team.rankAt(team.me() - have), parts, 0, bytesOf(team, starts, 0, more))
          .receive(
              team.rankAt(team.me() + have),
              parts,
              bytesOf(team, starts, 0, have),
              bytesOf(team, starts, have, have + more))
          .run();
    }
    long at = 0;
    for (int k = 0; k < n; k++) {
      long bytes = bytesOf(team, starts, k, k + 1);
      Memory.copy(parts, at, recv, starts[team.rankAt(team.me() + k)], bytes);
      at += bytes;
    }
  }

  /** The size of the parts of the ranks from {@code from} up to {@code to} places ahead. */
  private static long bytesOf(Team team, long[] starts, int from, int to) {
    long bytes = 0;
    for (int k = from; k < to; k++) {
      int rank = team.rankAt(team.me() + k);
      bytes += starts[rank + 1] - starts[rank];
    }
    return bytes;
  }
}
