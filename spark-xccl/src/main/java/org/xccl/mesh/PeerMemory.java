package org.xccl.mesh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.xccl.memory.Allocation;
import org.xccl.memory.FileMapping;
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

  /** How many files stay mapped for later calls, besides two of each rank. */
  private static final int SPARE_FILES = 256;

  private static final class Entry {
    final long token;
    final Allocation mapping;
    long lastUse;

    Entry(long token, Allocation mapping) {
      this.token = token;
      this.mapping = mapping;
    }
  }

  private final Lifeline lifeline;
  private final int capacity;
  private final List<Entry> entries = new ArrayList<>();

  /** An entry is pinned if it was last used at this time. */
  private long clock;

  PeerMemory(int ranks, Lifeline lifeline) {
    this.lifeline = lifeline;
    capacity = SPARE_FILES + 2 * ranks;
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

  /** Says that no memory from {@link #pin} is in use, so any of it may be unmapped. */
  public void unpinAll() {
    clock++;
  }

  /**
   * The whole file that a reference from {@code peer} points into, valid until {@link #unpinAll}.
   */
  public Memory pin(int peer, long[] words, int index) {
    if (length(words, index) == 0) {
      return Memory.NONE;
    }
    Entry entry = find(words[index + TOKEN]);
    if (entry == null) {
      makeRoom();
      entry = attach(peer, SharedFile.Handle.read(words, index));
      entries.add(entry);
    }
    entry.lastUse = clock;
    return entry.mapping.memory();
  }

  private @Nullable Entry find(long token) {
    for (int i = entries.size() - 1; i >= 0; i--) {
      if (entries.get(i).token == token) {
        return entries.get(i);
      }
    }
    return null;
  }

  private void makeRoom() {
    int kept = FileMapping.areScarce() ? 0 : capacity - 1;
    if (entries.size() > kept) {
      entries.sort(Comparator.comparingLong(entry -> entry.lastUse));
      while (entries.size() > kept && entries.get(0).lastUse < clock) {
        entries.remove(0).mapping.close();
      }
    }
  }

  private Entry attach(int peer, SharedFile.Handle handle) {
    try {
      return new Entry(handle.token(), Allocation.attach(handle));
    } catch (IOException e) {
      // Most likely the peer has died, or has failed and freed it, and that is the cause to report.
      throw new LinkClosedException(
          lifeline, peer, new IOException("cannot map its buffer: " + e, e));
    }
  }

  void close() {
    entries.forEach(entry -> entry.mapping.close());
  }
}
