package org.xccl.cpu;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclException;
import org.xccl.cpu.algorithm.BruckAllGather;
import org.xccl.cpu.algorithm.ButterflyAllReduce;
import org.xccl.cpu.algorithm.HalfAverage;
import org.xccl.cpu.algorithm.PairwiseExchange;
import org.xccl.cpu.algorithm.RingAllGather;
import org.xccl.cpu.algorithm.RingAllReduce;
import org.xccl.cpu.algorithm.RingReduceScatter;
import org.xccl.cpu.algorithm.Scratch;
import org.xccl.cpu.algorithm.SendRecv;
import org.xccl.cpu.algorithm.TreeBroadcast;
import org.xccl.cpu.algorithm.TreeReduce;
import org.xccl.cpu.algorithm.ZeroCopyReduce;
import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.memory.SharedFile;
import org.xccl.memory.SharedPool;
import org.xccl.mesh.Mesh;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.Call;
import org.xccl.spi.CallMatch;
import org.xccl.spi.Operation;
import org.xccl.spi.RankGroup;
import org.xccl.spi.Transfer;

/**
 * Chooses the algorithm for each call, from its size and from where the ranks are. The room in
 * {@code /dev/shm} decides how data travels, but never the order in which it is reduced.
 */
final class CpuCommunicator implements BackendCommunicator {
  /** The least that passes through the levels of a mixed layout at a time. */
  private static final long LEVEL_BYTES = 4 << 20;

  private final Mesh mesh;
  private final CallMatch callMatch;
  private final Reducer reducer;
  private final SendRecv step;
  private final Scratch scratch = new Scratch();
  private final SharedPool sharedBuffers = new SharedPool();
  private final ZeroCopyReduce direct;
  private final HalfAverage halfAverage;
  private final long[] starts;

  /** Everyone, with each host's ranks side by side so that a ring enters each host once. */
  private final RankGroup all;

  private final RankGroup node;
  private final RankGroup leaders;

  /** The ranks with which this one really shares memory, itself included. */
  private final List<Integer> island;

  private final int[] positions;

  CpuCommunicator(Mesh mesh, CallMatch callMatch) {
    this.mesh = mesh;
    this.callMatch = callMatch;
    List<List<Integer>> nodes = mesh.nodes();
    RankGroup.Reach between =
        nodes.size() == 1
            ? RankGroup.Reach.SHARED_MEMORY
            : mesh.isOnOneHost() ? RankGroup.Reach.LOOPBACK : RankGroup.Reach.NETWORK;
    all = new RankGroup(nodes.stream().flatMap(List::stream).toList(), mesh.rank(), between);
    node = new RankGroup(mesh.node(), mesh.rank(), RankGroup.Reach.SHARED_MEMORY);
    leaders =
        new RankGroup(nodes.stream().map(ranks -> ranks.get(0)).toList(), mesh.rank(), between);
    island = mesh.island();
    positions = new int[mesh.size()];
    for (int position = 0; position < all.size(); position++) {
      positions[all.rankAt(position)] = position;
    }
    starts = new long[mesh.size() + 1];
    reducer = new Reducer(mesh.size());
    step = new SendRecv(mesh, reducer);
    direct = new ZeroCopyReduce(step, reducer, scratch, node, mesh);
    halfAverage = new HalfAverage(mesh.size());
  }

  @Override
  public OptionalInt device() {
    return OptionalInt.empty();
  }

  @Override
  public String transport() {
    String network = mesh.isEncrypted() ? "TCP with TLS" : "TCP";
    return all.size() == 1
        ? "none"
        : island.size() == all.size()
            ? "shared memory"
            : mesh.islands().size() == all.size() ? network : "shared memory and " + network;
  }

  @Override
  public void checkSupported(Call call) {}

  @Override
  public void checkReachable(Memory memory) {
    if (memory.isDevice() && memory.bytes() > 0) {
      throw new IllegalArgumentException(
          "The cpu backend cannot use device memory. Use a device backend, or copy to the host.");
    }
  }

  @Override
  public boolean supportsFastPath(Call call) {
    return (call.operation() == Operation.ALL_REDUCE || call.operation() == Operation.REDUCE)
        && call.bytes() >= ZeroCopyReduce.LEAST_BYTES
        && island.size() == all.size()
        && call.send().sharedFile() != null
        && (call.recv().bytes() == 0 || call.recv().sharedFile() != null);
  }

  @Override
  public boolean defers(Call call) {
    return false;
  }

  @Override
  public void run(Call call) {
    try {
      dispatch(call);
    } catch (RuntimeException | Error e) {
      revokeZeroCopy(call);
      throw e;
    }
  }

  /** The caller may now change or free its buffers, which peers may still be reading in place. */
  private void revokeZeroCopy(Call call) {
    island.stream()
        .filter(peer -> peer != mesh.rank())
        .forEach(peer -> mesh.data(peer).revokeZeroCopy());
    Stream.concat(Stream.of(call.send(), call.recv()), call.transferred().stream())
        .map(Memory::sharedFile)
        .filter(Objects::nonNull)
        .forEach(SharedFile::outliveClose);
  }

  private void dispatch(Call call) {
    if (call.operation().reduces()) {
      if (call.type() == ElementType.FLOAT16 && call.op() == ReduceOp.AVG) {
        halfAverage.run(call, this);
        return;
      }
      reducer.select(call.type(), call.op());
    }
    if (supportsFastPath(call) && callMatch.await()) {
      if (call.operation() == Operation.REDUCE) {
        direct.reduce(positions[call.root()], call.send(), call.recv(), call.bytes());
      } else {
        direct.allReduce(call.send(), call.recv(), call.bytes());
      }
      return;
    }
    switch (call.operation()) {
      case ALL_REDUCE -> allReduce(call.send(), call.recv(), call.bytes());
      case BROADCAST ->
          TreeBroadcast.run(
              step,
              all,
              positions[call.root()],
              call.root() == mesh.rank() ? call.send() : call.recv(),
              0,
              call.bytes());
      case REDUCE -> reduce(call);
      case ALL_GATHER, ALL_GATHER_VARYING -> allGather(call);
      case REDUCE_SCATTER -> reduceScatter(call);
      case ALL_TO_ALL, ALL_TO_ALL_VARYING, SEND_RECV -> {
        copy(call.copies());
        PairwiseExchange.run(mesh, reducer, call);
      }
      case BARRIER, FUSED_ALL_REDUCE ->
          throw new IllegalStateException(call.operation() + " moves no data");
    }
  }

  /**
   * With several hosts, each reduces to its leader, the leaders all-reduce, and each passes it on.
   */
  private void allReduce(Memory send, Memory recv, long bytes) {
    if (all.local()) {
      allReduce(all, send, recv, 0, bytes);
      return;
    }
    long slice = Math.max(LEVEL_BYTES, leaders.ringBytes());
    for (long at = 0; at < bytes; at += slice) {
      long length = Math.min(slice, bytes - at);
      if (node.size() > 1) {
        TreeReduce.run(step, scratch, node, 0, send, recv, at, length);
      }
      if (node.me() == 0) {
        allReduce(leaders, node.size() > 1 ? recv : send, recv, at, length);
      }
      TreeBroadcast.run(step, node, 0, recv, at, length);
    }
  }

  private void allReduce(RankGroup group, Memory send, Memory recv, long at, long bytes) {
    if (bytes <= group.smallBytes() || group.size() == 1) {
      ButterflyAllReduce.byDoubling(step, reducer, group, send, recv, at, bytes);
    } else if (ButterflyAllReduce.suitsHalving(group, bytes)) {
      ButterflyAllReduce.byHalving(step, reducer, group, send, recv, at, bytes);
    } else {
      RingAllReduce.run(step, reducer, group, send, recv, at, bytes);
    }
  }

  private void reduce(Call call) {
    TreeReduce.run(
        step, scratch, all, positions[call.root()], call.send(), call.recv(), 0, call.bytes());
    reducer.finish(call.recv(), 0, call.recv().bytes());
  }

  private void allGather(Call call) {
    for (int rank = 0; rank < all.size(); rank++) {
      long count = call.operation() == Operation.ALL_GATHER ? call.count() : call.counts()[rank];
      starts[rank + 1] = starts[rank] + count * call.type().bytes();
    }
    if (isSmallForEach(call.recv().bytes())) {
      BruckAllGather.run(step, scratch, all, call.send(), call.recv(), starts);
    } else {
      RingAllGather.run(step, all, call.send(), call.recv(), starts);
    }
  }

  private void reduceScatter(Call call) {
    long total = call.send().bytes();
    if (all.size() == 1) {
      allReduce(call.send(), call.recv(), total);
    } else if (isSmallForEach(total)) {
      Memory whole = scratch.area(1, total);
      allReduce(call.send(), whole, total);
      Memory.copy(whole, mesh.rank() * call.bytes(), call.recv(), 0, call.bytes());
    } else {
      RingReduceScatter.run(step, reducer, scratch, all, call.send(), call.recv(), call.bytes());
    }
  }

  /** Whether a ring would spend its n - 1 rounds on too few bytes. */
  private boolean isSmallForEach(long total) {
    return all.size() > 3 && total <= Math.min(Scratch.BYTES, all.smallBytes() * all.size() / 2);
  }

  @Override
  public Allocation allocate(long bytes) {
    if (island.size() > 1
        && bytes >= ZeroCopyReduce.LEAST_BYTES
        && bytes <= Allocation.LARGEST_WINDOW) {
      try {
        return sharedBuffers.allocate(bytes);
      } catch (IOException e) {
        System.getLogger(CpuCommunicator.class.getName())
            .log(System.Logger.Level.DEBUG, "Using private memory", e);
      }
    }
    try {
      return Allocation.offHeap(bytes);
    } catch (OutOfMemoryError e) {
      throw new XcclException(
          "Cannot allocate " + bytes + " bytes off the heap: " + e.getMessage(), e);
    }
  }

  @Override
  public void copy(List<Transfer.Local> copies) {
    for (Transfer.Local copy : copies) {
      Memory.copy(copy.from(), 0, copy.to(), 0, copy.from().bytes());
    }
  }

  @Override
  public void close() {}
}
