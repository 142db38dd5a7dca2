package org.xccl.mesh;

import java.util.Arrays;
import org.xccl.memory.Memory;

/**
 * The blocks of shared memory in which long messages travel round a host's ranks. A rank sends in
 * the parcel that it has just received, since its own cache holds those lines already. Writing into
 * lines that a peer read last takes up to three times as long, on a processor with several dies.
 *
 * <p>Parcels change hands one for one: each slot of a {@link SpscQueue} always holds one, and each
 * rank {@link #IN_HAND}. A parcel's number tells the rank in whose file it lies, and where.
 */
final class ChunkPool {
  static final int BYTES = 64 << 10;
  private static final int IN_HAND = 4;
  private static final int IN_FILE = IN_HAND + SpscQueue.SLOTS;

  /** They lie at the start of each rank's file. */
  static final int FILE_BYTES = IN_FILE * BYTES;

  private final Memory[] files;

  /** A circle, from the most recently read parcel at {@link #top} to the least. */
  private final int[] hand = new int[IN_HAND];

  private int top;

  /** {@code files} is filled in as the host's ranks are met. */
  ChunkPool(Memory[] files, int me) {
    this.files = files;
    Arrays.setAll(hand, i -> me * IN_FILE + i);
  }

  /** The parcel that a slot of this writer's ring holds at first. */
  static int firstIn(int writer, int slot) {
    return writer * IN_FILE + IN_HAND + slot;
  }

  Memory fileOf(int parcel) {
    return files[parcel / IN_FILE];
  }

  static long positionOf(int parcel) {
    return (long) (parcel % IN_FILE) * BYTES;
  }

  int warmest() {
    return hand[top];
  }

  /** Gives the {@link #warmest} away, for one that becomes the coldest. */
  void replaceWarmest(int parcel) {
    hand[top] = parcel;
    top = (top + 1) % IN_HAND;
  }

  /** Keeps a parcel that has just been read, and gives the coldest for it. */
  int keep(int parcel) {
    top = (top + IN_HAND - 1) % IN_HAND;
    int coldest = hand[top];
    hand[top] = parcel;
    return coldest;
  }
}
