package org.xccl.cpu.algorithm;

import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * All-reduce across several nodes, a slice at a time. Each node reduces to its first rank, the
 * leader. The leaders all-reduce among themselves, and each then broadcasts the result in its node.
 */
public final class HierarchicalAllReduce {
  private static final long LEAST_SLICE_BYTES = 4 << 20;

  private final Scratch scratch;
  private final RankGroup node;
  private final RankGroup leaders;
  private final AllReduceAlgorithm amongLeaders;

  public HierarchicalAllReduce(
      Scratch scratch, RankGroup node, RankGroup leaders, AllReduceAlgorithm amongLeaders) {
    this.scratch = scratch;
    this.node = node;
    this.leaders = leaders;
    this.amongLeaders = amongLeaders;
  }

  public void run(SendRecv step, Reducer reducer, Memory send, Memory recv, long bytes) {
    long slice = Math.max(LEAST_SLICE_BYTES, leaders.ringBytes());
    for (long at = 0; at < bytes; at += slice) {
      long length = Math.min(slice, bytes - at);
      if (node.size() > 1) {
        TreeReduce.run(step, scratch, node, 0, send, recv, at, length);
      }
      if (node.me() == 0) {
        amongLeaders.run(step, reducer, leaders, node.size() > 1 ? recv : send, recv, at, length);
      }
      TreeBroadcast.run(step, node, 0, recv, at, length);
    }
  }
}
