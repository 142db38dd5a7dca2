package org.xccl.cpu.algorithm;

import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * All-reduce for small messages, in log₂ n rounds. In each round, ranks whose positions differ in
 * one bit exchange all their data, and both reduce it. {@link PowerOfTwoFold} deals with other
 * group sizes than powers of two.
 */
public final class RecursiveDoublingAllReduce {
  private RecursiveDoublingAllReduce() {}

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
      for (int bit = 1; bit < powerOfTwo; bit <<= 1) {
        int peer = group.rankAt(group.me() ^ bit);
        reducer.unifyNaNs(bit << 1 == powerOfTwo);
        step.send(peer, recv, at, bytes)
            .receive(peer, recv, at, bytes)
            .reducingWith(recv, at)
            .overwriting()
            .run();
      }
      reducer.unifyNaNs(false);
      reducer.finish(recv, at, bytes);
    }
    PowerOfTwoFold.foldOut(step, group, recv, at, bytes);
  }
}
