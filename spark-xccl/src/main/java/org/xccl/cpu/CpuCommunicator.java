package org.xccl.cpu;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclException;
import org.xccl.bootstrap.Bootstrap;
import org.xccl.cpu.algorithm.HalfAverage;
import org.xccl.cpu.algorithm.PairwiseExchange;
import org.xccl.cpu.algorithm.ZeroCopyReduce;
import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.memory.SharedFile;
import org.xccl.memory.SharedPool;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.Call;
import org.xccl.spi.CallMatch;
import org.xccl.spi.Operation;
import org.xccl.spi.Topology;
import org.xccl.spi.Transfer;
import org.xccl.transport.Transport;

/**
 * Runs calls on the CPU with the algorithms that {@link AlgorithmTable} picks, and allocates host
 * memory.
 */
final class CpuCommunicator implements BackendCommunicator {
  private final Transport transport;
  private final CallMatch callMatch;
  private final Reducer reducer;
  private final AlgorithmTable algorithms;
  private final HalfAverage halfAverage;
  private final SharedPool sharedBuffers = new SharedPool();
  private final int size;
  private final String transportName;

  /** The ranks with which this one really shares memory, itself included. */
  private final List<Integer> shmGroup;

  CpuCommunicator(Bootstrap bootstrap, Topology topology, CallMatch callMatch) {
    this.callMatch = callMatch;
    transport = bootstrap.transport();
    size = bootstrap.size();
    shmGroup = topology.shmGroup();
    reducer = new Reducer(size);
    algorithms = new AlgorithmTable(topology, transport, bootstrap.peerMemory(), reducer);
    halfAverage = new HalfAverage(size);
    transportName = nameTransport(size, topology.shmGroups().size(), bootstrap.isEncrypted());
  }

  private static String nameTransport(int ranks, int shmGroups, boolean encrypted) {
    if (shmGroups == 1) {
      return ranks == 1 ? "none" : "shared memory";
    }
    String network = encrypted ? "TCP with TLS" : "TCP";
    return shmGroups == ranks ? network : "shared memory and " + network;
  }

  @Override
  public OptionalInt device() {
    return OptionalInt.empty();
  }

  @Override
  public String transport() {
    return transportName;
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
        && shmGroup.size() == size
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

  /**
   * After a failure the caller may change or free its buffers, so peers that still read them in
   * place must be told, and the pages must stay mapped.
   */
  private void revokeZeroCopy(Call call) {
    shmGroup.stream()
        .filter(peer -> peer != transport.rank())
        .forEach(peer -> transport.data(peer).revokeZeroCopy());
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
      algorithms.reduceWithoutCopying(call);
      return;
    }
    switch (call.operation()) {
      case ALL_REDUCE -> algorithms.allReduce(call.send(), call.recv(), call.bytes());
      case BROADCAST -> algorithms.broadcast(call);
      case REDUCE -> algorithms.reduce(call);
      case ALL_GATHER, ALL_GATHER_VARYING -> algorithms.allGather(call);
      case REDUCE_SCATTER -> algorithms.reduceScatter(call);
      case ALL_TO_ALL, ALL_TO_ALL_VARYING, SEND_RECV -> {
        copy(call.copies());
        PairwiseExchange.run(transport, reducer, call);
      }
      case BARRIER, FUSED_ALL_REDUCE ->
          throw new IllegalStateException(call.operation() + " moves no data");
    }
  }

  @Override
  public Allocation allocate(long bytes) {
    if (shmGroup.size() > 1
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
