package org.xccl.cpu.algorithm;

import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * All-gather in log₂ n rounds, for small parts. A rank collects the parts in scratch memory, its
 * own first and then its successors'. Each round it passes all it has to the rank that far back.
 */
public final class BruckAllGather {
  private BruckAllGather() {}

  /** {@code starts} is as for {@link RingAllGather}. */
  public static void run(
      SendRecv step, Scratch scratch, RankGroup group, Memory send, Memory recv, long[] starts) {
    int n = group.size();
    Memory parts = scratch.area(0, recv.bytes());
    Memory.copy(send, 0, parts, 0, send.bytes());
    for (int have = 1; have < n; have *= 2) {
      int more = Math.min(have, n - have);
      step.send(group.rankAt(group.me() - have), parts, 0, bytesOf(group, starts, 0, more))
          .receive(
              group.rankAt(group.me() + have),
              parts,
              bytesOf(group, starts, 0, have),
              bytesOf(group, starts, have, have + more))
          .run();
    }
    long at = 0;
    for (int k = 0; k < n; k++) {
      long bytes = bytesOf(group, starts, k, k + 1);
      Memory.copy(parts, at, recv, starts[group.rankAt(group.me() + k)], bytes);
      at += bytes;
    }
  }

  /** The size of the parts of the ranks from {@code from} up to {@code to} places ahead. */
  private static long bytesOf(RankGroup group, long[] starts, int from, int to) {
    long bytes = 0;
    for (int k = from; k < to; k++) {
      int rank = group.rankAt(group.me() + k);
      bytes += starts[rank + 1] - starts[rank];
    }
    return bytes;
  }
}
