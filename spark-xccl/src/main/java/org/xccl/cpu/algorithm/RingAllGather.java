package org.xccl.cpu.algorithm;

import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/** Each rank's part travels round the ring, so every rank receives each byte exactly once. */
public final class RingAllGather {
  private RingAllGather() {}

  /** Rank r's part lies from {@code starts[r]} to {@code starts[r + 1]} of {@code recv}. */
  public static void run(SendRecv step, RankGroup group, Memory send, Memory recv, long[] starts) {
    long longest = 0;
    for (int rank = 0; rank < group.size(); rank++) {
      longest = Math.max(longest, starts[rank + 1] - starts[rank]);
    }
    for (long at = 0; at < longest; at += group.stepBytes()) {
      int me = group.rankAt(group.me());
      for (int k = 0; k < group.size() - 1; k++) {
        int out = group.rankAt(group.me() - k);
        int in = group.rankAt(group.me() - k - 1);
        step.send(
                group.next(),
                k == 0 ? send : recv,
                (k == 0 ? 0 : starts[out]) + at,
                sliceOf(group, starts, out, at))
            .receive(group.previous(), recv, starts[in] + at, sliceOf(group, starts, in, at))
            .run();
      }
      if (at < send.bytes()) {
        Memory.copy(send, at, recv, starts[me] + at, sliceOf(group, starts, me, at));
      }
    }
  }

  private static long sliceOf(RankGroup group, long[] starts, int rank, long at) {
    return Math.max(0, Math.min(group.stepBytes(), starts[rank + 1] - starts[rank] - at));
  }
}
