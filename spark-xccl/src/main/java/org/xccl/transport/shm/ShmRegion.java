package org.xccl.transport.shm;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.memory.SharedFile;
import org.xccl.transport.Channel;
import org.xccl.transport.Link;

/**
 * The queues among the ranks of one node. Each rank owns one file with the queues that it writes:
 *
 * <pre>
 * | chunks | calls to next | data to next | calls to next + 1 | data to next + 1 | …
 * </pre>
 *
 * The data queue to the next rank, which the ring and chain algorithms use, sends long messages in
 * the chunks of a {@link ChunkPool}. The other queues divide a fixed budget, so a node's total
 * grows with its rank count and not with the square.
 */
public final class ShmRegion {
  private static final int CALL_CAPACITY = 64;
  private static final int MOST_CAPACITY = 32 << 10;
  private static final int LEAST_CAPACITY = 1 << 10;
  private static final int BUDGET = 1 << 20;

  private final int ranks;
  private final int me;
  private final List<Allocation> mappings = new ArrayList<>();
  private final Memory[] files;
  private final ChunkPool chunks;

  public ShmRegion(int ranks, int me) {
    this.ranks = ranks;
    this.me = me;
    this.files = new Memory[ranks];
    this.chunks = new ChunkPool(files, me);
  }

  /** Makes this rank's file. A peer may still be reading it when this rank has finished. */
  public SharedFile.Handle create() throws IOException {
    map(me, Allocation.shared(offset(ranks)));
    ChunkPool.fillSlots(queue(me, me + 1, Channel.DATA), me);
    return ownFile().handle();
  }

  /** Gives back the descriptor of this rank's file, once every peer has mapped it. */
  public void closeDescriptor() {
    ownFile().closeDescriptor();
  }

  private SharedFile ownFile() {
    return requireNonNull(files[me].sharedFile());
  }

  public void attach(int index, SharedFile.Handle handle) throws IOException {
    if (index != me) {
      map(index, Allocation.attach(handle));
    }
  }

  private void map(int index, Allocation mapping) {
    mappings.add(mapping);
    files[index] = mapping.memory();
  }

  public Link link(int index, int peer, Channel channel, PeerMemory peerMemory) {
    boolean sendsChunks = channel == Channel.DATA && index == (me + 1) % ranks;
    return new ShmLink(
        peer,
        queue(me, index, channel),
        queue(index, me, channel),
        chunks,
        sendsChunks,
        peerMemory);
  }

  private SpscQueue queue(int writer, int reader, Channel channel) {
    int distance = Math.floorMod(reader - writer, ranks);
    boolean data = channel == Channel.DATA;
    int capacity = data ? dataCapacity(distance) : CALL_CAPACITY;
    long at = offset(distance) + (data ? SpscQueue.bytesFor(CALL_CAPACITY) : 0);
    return new SpscQueue(files[writer].slice(at, SpscQueue.bytesFor(capacity)), capacity);
  }

  private long offset(int distance) {
    // The queues at every distance from 2 up have the same size.
    return ChunkPool.FILE_BYTES
        + (distance == 1 ? 0 : queuePairBytes(1) + (distance - 2) * queuePairBytes(2));
  }

  private long queuePairBytes(int distance) {
    return (long) SpscQueue.bytesFor(CALL_CAPACITY) + SpscQueue.bytesFor(dataCapacity(distance));
  }

  private int dataCapacity(int distance) {
    int fair = Integer.highestOneBit(BUDGET / SpscQueue.SLOTS / ranks);
    return distance == 1 ? LEAST_CAPACITY : Math.max(LEAST_CAPACITY, Math.min(MOST_CAPACITY, fair));
  }

  public void close() {
    mappings.forEach(Allocation::close);
  }
}
