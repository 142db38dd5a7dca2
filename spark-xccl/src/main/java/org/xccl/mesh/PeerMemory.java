package org.xccl.mesh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.memory.SharedFile;

/**
 * Maps the shared buffers of this host's other ranks, and keeps the most recently used mapped.
 *
 * <p>A reference to such a buffer is {@link #LONGS} longs: the file's handle, a position, a length.
 */
public final class PeerMemory {
  public static final int LONGS = SharedFile.Handle.LONGS + 2;

  private static final int TOKEN = 2;

  private final Lifeline lifeline;
  private final long[] tokens;
  private final long[] lastUse;
  private final @Nullable Allocation[] mappings;
  private long clock;

  /** One call may use two buffers of every local rank at once, so at least those stay mapped. */
  PeerMemory(int localRanks, Lifeline lifeline) {
    this.lifeline = lifeline;
    int capacity = 256 + 2 * localRanks;
    tokens = new long[capacity];
    lastUse = new long[capacity];
    mappings = new Allocation[capacity];
  }

  /** Writes a reference to part of some shared memory, or to no bytes of any. */
  public static void describe(Memory memory, long at, long bytes, long[] words, int index) {
    if (bytes > 0) {
      SharedFile file = requireNonNull(memory.sharedFile());
      file.handle().write(words, index);
      words[index + LONGS - 2] = file.positionOf(memory) + at;
    }
    words[index + LONGS - 1] = bytes;
  }

  public static long position(long[] words, int index) {
    return words[index + LONGS - 2];
  }

  static long length(long[] words, int index) {
    return words[index + LONGS - 1];
  }

  /** The whole file that a reference from {@code peer} points into. */
  public Memory file(int peer, long[] words, int index) {
    if (length(words, index) == 0) {
      return Memory.NONE;
    }
    int oldest = 0;
    for (int i = 0; i < mappings.length; i++) {
      Allocation mapping = mappings[i];
      if (mapping == null) {
        oldest = i;
        break;
      }
      if (tokens[i] == words[index + TOKEN]) {
        lastUse[i] = ++clock;
        return mapping.memory();
      }
      oldest = lastUse[i] < lastUse[oldest] ? i : oldest;
    }
    return map(peer, SharedFile.Handle.read(words, index), oldest);
  }

  private Memory map(int peer, SharedFile.Handle handle, int slot) {
    Allocation mapping;
    try {
      mapping = Allocation.attach(handle);
    } catch (IOException e) {
      // Most likely the peer has died, or has failed and freed it, and that is the cause to report.
      throw new LinkBroken(lifeline, peer, new IOException("cannot map its buffer: " + e, e));
    }
    Allocation evicted = mappings[slot];
    if (evicted != null) {
      evicted.close();
    }
    mappings[slot] = mapping;
    tokens[slot] = handle.token();
    lastUse[slot] = ++clock;
    return mapping.memory();
  }

  void close() {
    Arrays.stream(mappings).filter(Objects::nonNull).forEach(Allocation::close);
  }
}
