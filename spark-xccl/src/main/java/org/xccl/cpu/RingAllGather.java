package org.xccl.cpu;

import org.xccl.memory.Memory;

/** Each rank's part travels round the ring, so every rank receives each byte exactly once. */
final class RingAllGather {
  private RingAllGather() {}

  /** Rank r's part lies from {@code starts[r]} to {@code starts[r + 1]} of {@code recv}. */
  static void run(Step step, Team team, Memory send, Memory recv, long[] starts) {
    long longest = 0;
    for (int rank = 0; rank < team.size(); rank++) {
      longest = Math.max(longest, starts[rank + 1] - starts[rank]);
    }
    for (long at = 0; at < longest; at += team.stepBytes()) {
      int me = team.rankAt(team.me());
      for (int k = 0; k < team.size() - 1; k++) {
        int out = team.rankAt(team.me() - k);
        int in = team.rankAt(team.me() - k - 1);
        step.send(
                team.next(),
                k == 0 ? send : recv,
                (k == 0 ? 0 : starts[out]) + at,
                sliceOf(team, starts, out, at))
            .receive(team.previous(), recv, starts[in] + at, sliceOf(team, starts, in, at))
            .run();
      }
      if (at < send.bytes()) {
        Memory.copy(send, at, recv, starts[me] + at, sliceOf(team, starts, me, at));
      }
    }
  }

  private static long sliceOf(Team team, long[] starts, int rank, long at) {
    return Math.max(0, Math.min(team.stepBytes(), starts[rank + 1] - starts[rank] - at));
  }
}
