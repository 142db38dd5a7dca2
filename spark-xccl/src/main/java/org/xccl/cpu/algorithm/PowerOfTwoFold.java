package org.xccl.cpu.algorithm;

import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * Lets an all-reduce that needs a power of two of ranks run on any number. Each rank beyond the
 * largest power of two first sends its data to a partner below it, and gets the result back from
 * that partner at the end.
 */
final class PowerOfTwoFold {
  private PowerOfTwoFold() {}

  /** Returns whether this rank takes part in the rounds, with its data now in {@code recv}. */
  static boolean foldIn(
      SendRecv step, RankGroup group, Memory send, Memory recv, long at, long bytes) {
    int powerOfTwo = Integer.highestOneBit(group.size());
    int partner = group.me() ^ powerOfTwo;
    if (group.me() >= powerOfTwo) {
      step.send(group.rankAt(partner), send, at, bytes).run();
    } else if (partner < group.size()) {
      step.receive(group.rankAt(partner), recv, at, bytes).reducingWith(send, at).run();
    } else {
      Memory.copy(send, at, recv, at, bytes);
    }
    return group.me() < powerOfTwo;
  }

  static void foldOut(SendRecv step, RankGroup group, Memory recv, long at, long bytes) {
    int partner = group.me() ^ Integer.highestOneBit(group.size());
    if (partner < group.me()) {
      step.receive(group.rankAt(partner), recv, at, bytes).run();
    } else if (partner < group.size()) {
      step.send(group.rankAt(partner), recv, at, bytes).run();
    }
  }
}
