package org.xccl.cpu.algorithm;

import org.xccl.cpu.kernel.Kernel;
import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;
import org.xccl.transport.Transport;
import org.xccl.transport.shm.PeerMemory;

/**
 * All-reduce or reduce on buffers that every rank of one node can map. Each rank reads its share
 * from all the inputs and writes the result into all the outputs, so nothing is copied through a
 * link. No two ranks touch the same share, which makes it safe in place.
 *
 * <p>Whether buffers are shared depends on the room in {@code /dev/shm}, so this combines the
 * inputs in the same {@link ReductionOrder} as the algorithm that would otherwise run.
 */
public final class ZeroCopyReduce {
  /**
   * Below this size, the messages that start and end it cost more than the copies that it saves.
   */
  public static final long LEAST_BYTES = 16 << 10;

  private static final int REFERENCE_LONGS = 2 * PeerMemory.LONGS;

  private final SendRecv step;
  private final Reducer reducer;
  private final Scratch scratch;
  private final RankGroup group;
  private final Transport transport;
  private final PeerMemory peerMemory;
  private final ReductionOrder chainOrder;
  private final ReductionOrder binomialOrder;
  private final ReductionOrder halvingOrder;
  private final long[] references;
  private final Memory referenceMemory;

  // At index k, the buffers of the rank k places before this one.
  private final Memory[] inputs;
  private final Memory[] outputs;
  private final long[] inputAt;
  private final long[] outputAt;

  /** How many places the root of the present order is before this rank. */
  private int rootDistance;

  public ZeroCopyReduce(
      SendRecv step,
      Reducer reducer,
      Scratch scratch,
      RankGroup group,
      Transport transport,
      PeerMemory peerMemory) {
    this.step = step;
    this.reducer = reducer;
    this.scratch = scratch;
    this.group = group;
    this.transport = transport;
    this.peerMemory = peerMemory;
    chainOrder = TreeReduce.order(Tree.CHAIN, group.size());
    binomialOrder = TreeReduce.order(Tree.BINOMIAL, group.size());
    halvingOrder = HalvingDoublingAllReduce.order(group);
    references = new long[2 * REFERENCE_LONGS];
    referenceMemory = Memory.of(references);
    inputs = new Memory[group.size()];
    outputs = new Memory[group.size()];
    inputAt = new long[group.size()];
    outputAt = new long[group.size()];
  }

  /** Gives the bits that {@link HalvingDoublingAllReduce} would. */
  public void allReduceInHalvingOrder(Memory send, Memory recv, long bytes) {
    run(halvingOrder, 0, send, recv, bytes);
  }

  /** Gives the bits that {@link RingAllReduce} would. */
  public void allReduceInRingOrder(Memory send, Memory recv, long bytes) {
    // In a ring, each share passes along a chain that ends at the share's owner.
    run(chainOrder, group.me(), send, recv, bytes);
  }

  /** {@code root} is a position in the group. The other ranks pass an empty {@code recv}. */
  public void reduce(int root, Memory send, Memory recv, long bytes) {
    run(
        Tree.suiting(group, bytes) == Tree.CHAIN ? chainOrder : binomialOrder,
        root,
        send,
        recv,
        bytes);
  }

  /** A rank takes the shares that it owns in {@link RingAllReduce}. */
  private void run(ReductionOrder order, int root, Memory send, Memory recv, long bytes) {
    rootDistance = group.wrap(group.me() - root);
    locateBuffers(send, recv, bytes);
    long slice = RingAllReduce.sliceBytes(group);
    for (long start = 0; start < bytes; start += slice) {
      long length = Math.min(slice, bytes - start);
      long share = RingAllReduce.shareBytes(length, group.size());
      long end = start + Math.min(length, (group.me() + 1) * share);
      for (long at = start + group.me() * share; at < end; at += Kernel.TILE_BYTES) {
        reduceTile(order, at, (int) Math.min(Kernel.TILE_BYTES, end - at));
      }
    }
    for (int k = 1; k < group.size(); k++) {
      transport.data(group.rankAt(group.me() + k)).checkNotRevoked();
    }
    sendToAll(1); // tells each peer that this rank has finished with its buffers
    for (int k = 1; k < group.size(); k++) {
      receiveFrom(k, 1);
    }
    inputs[0] = Memory.NONE;
    outputs[0] = Memory.NONE;
  }

  private void reduceTile(ReductionOrder order, long at, int length) {
    evaluate(order, at, length, 0);
    reducer.finishTile(length);
    for (int k = 0; k < group.size(); k++) {
      if (outputs[k].bytes() > 0) {
        reducer.store(outputs[k], outputAt[k] + at, length);
      }
    }
  }

  /** Leaves the result in the reducer's tile. Partial results wait in scratch from {@code free}. */
  private void evaluate(ReductionOrder order, long at, int length, int free) {
    if (order instanceof ReductionOrder.Input input) {
      int k = indexOf(input);
      reducer.load(inputs[k], inputAt[k] + at, length);
    } else if (order instanceof ReductionOrder.Combined both) {
      if (both.second() instanceof ReductionOrder.Input input) {
        evaluate(both.first(), at, length, free);
        int k = indexOf(input);
        reducer.fold(inputs[k], inputAt[k] + at, length);
      } else {
        evaluate(both.second(), at, length, free);
        // If scratch grows during the next evaluation, this older area stays valid.
        Memory partials = scratch.area(0, free + Kernel.TILE_BYTES);
        reducer.store(partials, free, length);
        evaluate(both.first(), at, length, free + Kernel.TILE_BYTES);
        reducer.fold(partials, free, length);
      }
    }
  }

  private int indexOf(ReductionOrder.Input input) {
    int k = rootDistance + input.distance();
    return k < group.size() ? k : k - group.size();
  }

  private void locateBuffers(Memory send, Memory recv, long bytes) {
    PeerMemory.describe(send, 0, bytes, references, 0);
    PeerMemory.describe(recv, 0, recv.bytes(), references, PeerMemory.LONGS);
    inputs[0] = send;
    outputs[0] = recv;
    sendToAll(REFERENCE_LONGS);

    peerMemory.unpinAll();
    for (int k = 1; k < group.size(); k++) {
      receiveFrom(k, REFERENCE_LONGS);
      int peer = group.rankAt(group.me() - k);
      inputs[k] = peerMemory.pin(peer, references, REFERENCE_LONGS);
      inputAt[k] = PeerMemory.position(references, REFERENCE_LONGS);
      outputs[k] = peerMemory.pin(peer, references, REFERENCE_LONGS + PeerMemory.LONGS);
      outputAt[k] = PeerMemory.position(references, REFERENCE_LONGS + PeerMemory.LONGS);
    }
  }

  /** Messages this short are copied into the link, so no send waits for its receive. */
  private void sendToAll(int longs) {
    for (int k = 1; k < group.size(); k++) {
      step.send(group.rankAt(group.me() + k), referenceMemory, 0, (long) longs * Long.BYTES).run();
    }
  }

  private void receiveFrom(int distance, int longs) {
    int peer = group.rankAt(group.me() - distance);
    step.receive(
            peer, referenceMemory, (long) REFERENCE_LONGS * Long.BYTES, (long) longs * Long.BYTES)
        .run();
  }
}
