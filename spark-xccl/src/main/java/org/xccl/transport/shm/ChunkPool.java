package org.xccl.transport.shm;

import java.util.Arrays;
import org.xccl.memory.Memory;

/**
 * The chunks of shared memory in which long messages travel round a node's ranks. A rank sends in
 * the chunk that it has just received, since its own cache holds those lines already. Writing into
 * lines that a peer read last takes up to three times as long, on a processor with several dies.
 *
 * <p>Chunks are always swapped one for one: each slot of a {@link SpscQueue} holds one, and each
 * rank holds {@link #SPARES} more. A chunk's number tells in which rank's file it lies, and where.
 */
final class ChunkPool {
  static final int BYTES = 64 << 10;
  private static final int SPARES = 4;
  private static final int CHUNKS_PER_FILE = SPARES + SpscQueue.SLOTS;

  /** The size of the chunks at the start of each rank's file. */
  static final int FILE_BYTES = CHUNKS_PER_FILE * BYTES;

  private final Memory[] files;

  /** A circular list, from the most recently read chunk at {@link #top} to the least. */
  private final int[] spares = new int[SPARES];

  private int top;

  /** {@code files} is filled in later, as the node's files are mapped. */
  ChunkPool(Memory[] files, int me) {
    this.files = files;
    Arrays.setAll(spares, i -> me * CHUNKS_PER_FILE + i);
  }

  /** Gives each slot of a new queue one of its writer's chunks. */
  static void fillSlots(SpscQueue queue, int writer) {
    for (int slot = 0; slot < SpscQueue.SLOTS; slot++) {
      queue.initChunk(slot, writer * CHUNKS_PER_FILE + SPARES + slot);
    }
  }

  Memory fileOf(int chunk) {
    return files[chunk / CHUNKS_PER_FILE];
  }

  static long positionOf(int chunk) {
    return (long) (chunk % CHUNKS_PER_FILE) * BYTES;
  }

  int warmest() {
    return spares[top];
  }

  /** Replaces the {@link #warmest} chunk, which has been sent, with one that will be used last. */
  void replaceWarmest(int chunk) {
    spares[top] = chunk;
    top = (top + 1) % SPARES;
  }

  /** Keeps a chunk that has just been read, and returns the least recently read in exchange. */
  int keep(int chunk) {
    top = (top + SPARES - 1) % SPARES;
    int coldest = spares[top];
    spares[top] = chunk;
    return coldest;
  }
}
