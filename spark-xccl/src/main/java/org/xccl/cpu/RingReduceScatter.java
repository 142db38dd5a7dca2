package org.xccl.cpu;

import org.xccl.memory.Memory;

/**
 * Each share travels once round the ring, collecting every rank's part, and ends at its owner.
 * Partial results live in scratch memory, a slice at a time, so the input is left as it was.
 */
final class RingReduceScatter {
  private RingReduceScatter() {}

  /** Rank r's share starts at {@code r * bytes} of {@code send}. */
  static void run(
      Step step,
      Reducer reducer,
      Scratch scratch,
      Team team,
      Memory send,
      Memory recv,
      long bytes) {
    int last = team.size() - 2;
    for (long at = 0; at < bytes; at += team.stepBytes()) {
      long length = Math.min(team.stepBytes(), bytes - at);
      for (int k = 0; k <= last; k++) {
        if (k == 0) {
          step.send(team.next(), send, team.previous() * bytes + at, length);
        } else {
          step.send(team.next(), scratch.area(k - 1, length), 0, length);
        }
        step.receive(
                team.previous(),
                k == last ? recv : scratch.area(k, length),
                k == last ? at : 0,
                length)
            .reducingWith(send, team.rankAt(team.me() - k - 2) * bytes + at)
            .run();
      }
      reducer.finish(recv, at, length);
    }
  }
}
