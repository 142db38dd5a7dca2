package org.xccl.cpu;

import java.util.List;
import org.xccl.cpu.algorithm.BruckAllGather;
import org.xccl.cpu.algorithm.HalvingDoublingAllReduce;
import org.xccl.cpu.algorithm.HierarchicalAllReduce;
import org.xccl.cpu.algorithm.RecursiveDoublingAllReduce;
import org.xccl.cpu.algorithm.RingAllGather;
import org.xccl.cpu.algorithm.RingAllReduce;
import org.xccl.cpu.algorithm.RingReduceScatter;
import org.xccl.cpu.algorithm.Scratch;
import org.xccl.cpu.algorithm.SendRecv;
import org.xccl.cpu.algorithm.TreeBroadcast;
import org.xccl.cpu.algorithm.TreeReduce;
import org.xccl.cpu.algorithm.ZeroCopyReduce;
import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.Call;
import org.xccl.spi.Operation;
import org.xccl.spi.RankGroup;
import org.xccl.spi.Topology;
import org.xccl.transport.Transport;
import org.xccl.transport.shm.PeerMemory;

/**
 * Picks the algorithm for each collective, from its size and from where the ranks are. The room in
 * {@code /dev/shm} decides how data travels, but never the order in which it is reduced.
 */
final class AlgorithmTable {
  private final int rank;
  private final Reducer reducer;
  private final SendRecv step;
  private final Scratch scratch = new Scratch();
  private final HierarchicalAllReduce hierarchical;
  private final ZeroCopyReduce zeroCopy;

  /** Every rank, with each node's ranks side by side so that a ring enters each node once. */
  private final RankGroup all;

  /** Each rank's position in {@link #all}. */
  private final int[] positions;

  /** Where each rank's part of the present all-gather starts, and where the last one ends. */
  private final long[] starts;

  AlgorithmTable(Topology topology, Transport transport, PeerMemory peerMemory, Reducer reducer) {
    this.reducer = reducer;
    rank = topology.rank();
    List<List<Integer>> nodes = topology.nodes();
    RankGroup.Reach between =
        nodes.size() == 1
            ? RankGroup.Reach.SHARED_MEMORY
            : topology.isOnOneHost() ? RankGroup.Reach.LOOPBACK : RankGroup.Reach.NETWORK;
    all = new RankGroup(nodes.stream().flatMap(List::stream).toList(), rank, between);
    RankGroup node = new RankGroup(topology.node(), rank, RankGroup.Reach.SHARED_MEMORY);
    RankGroup leaders =
        new RankGroup(nodes.stream().map(ranks -> ranks.get(0)).toList(), rank, between);
    positions = new int[all.size()];
    for (int position = 0; position < all.size(); position++) {
      positions[all.rankAt(position)] = position;
    }
    starts = new long[all.size() + 1];
    step = new SendRecv(transport, reducer);
    hierarchical =
        new HierarchicalAllReduce(scratch, node, leaders, AlgorithmTable::allReduceInGroup);
    zeroCopy = new ZeroCopyReduce(step, reducer, scratch, node, transport, peerMemory);
  }

  /**
   * The table of all-reduce algorithms, with one branch for each {@link AllReduceAlgorithm}. One
   * that is chosen within a node, for {@link ZeroCopyReduce#LEAST_BYTES} or more, also needs its
   * order of reduction in {@link #reduceWithoutCopying}.
   */
  private static void allReduceInGroup(
      SendRecv step,
      Reducer reducer,
      RankGroup group,
      Memory send,
      Memory recv,
      long at,
      long bytes) {
    if (bytes <= group.smallBytes() || group.size() == 1) {
      RecursiveDoublingAllReduce.run(step, reducer, group, send, recv, at, bytes);
    } else if (halvingBeatsRing(group, bytes)) {
      HalvingDoublingAllReduce.run(step, reducer, group, send, recv, at, bytes);
    } else {
      RingAllReduce.run(step, reducer, group, send, recv, at, bytes);
    }
  }

  private static boolean halvingBeatsRing(RankGroup group, long bytes) {
    return group.size() > 3 && bytes < group.ringBytes();
  }

  void allReduce(Memory send, Memory recv, long bytes) {
    if (all.local()) {
      allReduceInGroup(step, reducer, all, send, recv, 0, bytes);
    } else {
      hierarchical.run(step, reducer, send, recv, bytes);
    }
  }

  /** A reduce or an all-reduce, when every rank's buffers lie in one node's shared memory. */
  void reduceWithoutCopying(Call call) {
    if (call.operation() == Operation.REDUCE) {
      zeroCopy.reduce(positions[call.root()], call.send(), call.recv(), call.bytes());
    } else if (halvingBeatsRing(all, call.bytes())) {
      zeroCopy.allReduceInHalvingOrder(call.send(), call.recv(), call.bytes());
    } else {
      zeroCopy.allReduceInRingOrder(call.send(), call.recv(), call.bytes());
    }
  }

  void broadcast(Call call) {
    Memory buffer = call.root() == rank ? call.send() : call.recv();
    TreeBroadcast.run(step, all, positions[call.root()], buffer, 0, call.bytes());
  }

  void reduce(Call call) {
    TreeReduce.run(
        step, scratch, all, positions[call.root()], call.send(), call.recv(), 0, call.bytes());
    reducer.finish(call.recv(), 0, call.recv().bytes());
  }

  void allGather(Call call) {
    for (int peer = 0; peer < all.size(); peer++) {
      long count = call.operation() == Operation.ALL_GATHER ? call.count() : call.counts()[peer];
      starts[peer + 1] = starts[peer] + count * call.type().bytes();
    }
    if (isSmallForEach(call.recv().bytes())) {
      BruckAllGather.run(step, scratch, all, call.send(), call.recv(), starts);
    } else {
      RingAllGather.run(step, all, call.send(), call.recv(), starts);
    }
  }

  void reduceScatter(Call call) {
    long total = call.send().bytes();
    if (all.size() == 1) {
      allReduce(call.send(), call.recv(), total);
    } else if (isSmallForEach(total)) {
      Memory whole = scratch.area(1, total);
      allReduce(call.send(), whole, total);
      Memory.copy(whole, rank * call.bytes(), call.recv(), 0, call.bytes());
    } else {
      RingReduceScatter.run(step, reducer, scratch, all, call.send(), call.recv(), call.bytes());
    }
  }

  /** Whether a ring would spend its n - 1 rounds on too few bytes. */
  private boolean isSmallForEach(long total) {
    return all.size() > 3 && total <= Math.min(Scratch.BYTES, all.smallBytes() * all.size() / 2);
  }
}
