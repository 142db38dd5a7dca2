package org.xccl.cpu.algorithm;

import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * Each share travels once round the ring, collecting every rank's part, and ends at its owner.
 * Partial results live in scratch memory, a slice at a time, so the input is left as it was.
 */
public final class RingReduceScatter {
  private RingReduceScatter() {}

  /** Rank r's share starts at {@code r * bytes} of {@code send}. */
  public static void run(
      SendRecv step,
      Reducer reducer,
      Scratch scratch,
      RankGroup group,
      Memory send,
      Memory recv,
      long bytes) {
    int last = group.size() - 2;
    for (long at = 0; at < bytes; at += group.stepBytes()) {
      long length = Math.min(group.stepBytes(), bytes - at);
      for (int k = 0; k <= last; k++) {
        if (k == 0) {
          step.send(group.next(), send, group.previous() * bytes + at, length);
        } else {
          step.send(group.next(), scratch.area(k - 1, length), 0, length);
        }
        step.receive(
                group.previous(),
                k == last ? recv : scratch.area(k, length),
                k == last ? at : 0,
                length)
            .reducingWith(send, group.rankAt(group.me() - k - 2) * bytes + at)
            .run();
      }
      reducer.finish(recv, at, length);
    }
  }
}
