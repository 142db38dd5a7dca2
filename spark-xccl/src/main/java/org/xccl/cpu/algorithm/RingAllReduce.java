package org.xccl.cpu.algorithm;

import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * All-reduce that sends the least possible, 2(n-1)/n of the buffer from each rank. The buffer is
 * taken a slice at a time, and each slice is cut into n shares. A share travels once round the ring
 * collecting every rank's part, and its result once more.
 */
public final class RingAllReduce {
  private RingAllReduce() {}

  public static void run(
      SendRecv step,
      Reducer reducer,
      RankGroup group,
      Memory send,
      Memory recv,
      long start,
      long bytes) {
    int n = group.size();
    long slice = sliceBytes(group);
    for (long at = start; at < start + bytes; at += slice) {
      long length = Math.min(slice, start + bytes - at);
      long share = shareBytes(length, n);
      for (int k = 0; k < 2 * (n - 1); k++) {
        long out = Math.min(length, group.wrap(group.me() - k - 1) * share);
        long in = Math.min(length, group.wrap(group.me() - k - 2) * share);
        long inBytes = Math.min(share, length - in);
        step.send(group.next(), k == 0 ? send : recv, at + out, Math.min(share, length - out));
        step.receive(group.previous(), recv, at + in, inBytes);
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

  static long sliceBytes(RankGroup group) {
    return group.stepBytes() * group.size();
  }

  /** An n-th of some bytes, rounded up to whole cache lines and so to whole elements. */
  static long shareBytes(long bytes, int n) {
    return ((bytes + n - 1) / n + 63) & -64;
  }
}
