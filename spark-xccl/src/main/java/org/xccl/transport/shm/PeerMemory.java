package org.xccl.transport.shm;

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
import org.xccl.transport.LinkClosedException;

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

  private final int capacity;
  private final List<Entry> entries = new ArrayList<>();

  /** Counts the calls to {@link #unpinAll}. An entry whose last use equals this is pinned. */
  private long clock;

  public PeerMemory(int ranks) {
    capacity = SPARE_FILES + 2 * ranks;
  }

  /**
   * Writes a reference to part of some shared memory. With no bytes, the memory need not be shared.
   */
  public static void describe(Memory memory, long at, long bytes, long[] longs, int index) {
    if (bytes > 0) {
      SharedFile file = requireNonNull(memory.sharedFile());
      file.handle().write(longs, index);
      longs[index + LONGS - 2] = file.positionOf(memory.address()) + at;
    }
    longs[index + LONGS - 1] = bytes;
  }

  public static long position(long[] longs, int index) {
    return longs[index + LONGS - 2];
  }

  static long length(long[] longs, int index) {
    return longs[index + LONGS - 1];
  }

  /** Says that no memory from {@link #pin} is in use, so any of it may be unmapped. */
  public void unpinAll() {
    clock++;
  }

  /**
   * The whole file that a reference from {@code peer} points into, valid until {@link #unpinAll}.
   */
  public Memory pin(int peer, long[] longs, int index) {
    if (length(longs, index) == 0) {
      return Memory.NONE;
    }
    Entry entry = find(longs[index + TOKEN]);
    if (entry == null) {
      makeRoom();
      entry = attach(peer, SharedFile.Handle.read(longs, index));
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
      throw new LinkClosedException(peer, new IOException("cannot map its buffer: " + e, e));
    }
  }

  public void close() {
    entries.forEach(entry -> entry.mapping.close());
  }
}
