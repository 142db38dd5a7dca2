package org.xccl.cpu;

import org.xccl.memory.Memory;

/**
 * All-reduce that sends the least possible, 2(n-1)/n of the buffer from each rank. The buffer is
 * taken a slice at a time, and each slice is cut into n shares. A share travels once round the ring
 * collecting every rank's part, and its result once more.
 */
final class RingAllReduce {
  private RingAllReduce() {}

  static void run(
      Step step, Reducer reducer, Team team, Memory send, Memory recv, long start, long bytes) {
    int n = team.size();
    long slice = sliceBytes(team);
    for (long at = start; at < start + bytes; at += slice) {
      long length = Math.min(slice, start + bytes - at);
      long share = shareBytes(length, n);
      for (int k = 0; k < 2 * (n - 1); k++) {
        long out = Math.min(length, team.wrap(team.me() - k - 1) * share);
        long in = Math.min(length, team.wrap(team.me() - k - 2) * share);
        long inBytes = Math.min(share, length - in);
        step.send(team.next(), k == 0 ? send : recv, at + out, Math.min(share, length - out));
        step.receive(team.previous(), recv, at + in, inBytes);
        if (k < n - 1) {
          step.reducingWith(send, at + in);
        }
        step.run();
        if (k == n - 2) {
          reducer.finish(recv, at + in, inBytes);
        }
      }
    }
  }

  static long sliceBytes(Team team) {
    return team.stepBytes() * team.size();
  }

  /** An n-th of some bytes, rounded up to whole cache lines and so to whole elements. */
  static long shareBytes(long bytes, int n) {
    return ((bytes + n - 1) / n + 63) & -64;
  }
}
