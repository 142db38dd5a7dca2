package org.xccl.memory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * One rank's shared buffers, placed side by side in a few sparse files, since each file costs a
 * descriptor here and a mapping in every peer's process. Any thread may close a buffer.
 *
 * <p>Java can free a file's pages only by truncating it. So the pages after a file's last open
 * buffer go back at once, and those between open buffers wait for the next buffer that fits.
 */
public final class SharedPool {
  private static final int PAGE = 4096;
  private static final long SMALLEST_FILE = 32 << 20;

  /** The rest are left for sockets and for the application. */
  private static final int MOST_OPEN_FILES = ProcessLimits.DESCRIPTORS / 4;

  /** A file, with a bit for each of its pages. */
  private static final class Arena {
    final SharedFile file;
    final BitSet open = new BitSet();

    /** The open pages, and closed ones through which a user's old view could still write. */
    final BitSet unavailable = new BitSet();

    Arena(SharedFile file) {
      this.file = file;
    }

    /** The first page of the first gap that holds these bytes, or -1. */
    int findGap(long bytes) {
      int first = unavailable.nextClearBit(0);
      for (int end; (end = unavailable.nextSetBit(first)) >= 0 && end - first < pages(bytes); ) {
        first = unavailable.nextClearBit(end);
      }
      return (long) first * PAGE + bytes <= file.handle().bytes() ? first : -1;
    }
  }

  private final List<Arena> arenas = new ArrayList<>();
  private long openBytes;

  /**
   * Zeroed memory that other processes of this user can map.
   *
   * @throws IOException if {@code /dev/shm}, descriptors or mappings are short
   */
  public synchronized Allocation allocate(long bytes) throws IOException {
    for (Arena arena : arenas) {
      int first = arena.findGap(bytes);
      if (first >= 0) {
        return place(arena, first, bytes);
      }
    }
    if (SharedFile.openCount() >= MOST_OPEN_FILES || FileMapping.areScarce()) {
      throw new IOException("this process is short of descriptors or mappings");
    }
    // Files grow with what is allocated, so their number grows only with its logarithm.
    long capacity = Math.min(Math.max(SMALLEST_FILE, openBytes / 2), Allocation.LARGEST_WINDOW);
    Arena arena = new Arena(SharedFile.create(Math.max(bytes, capacity)));
    arenas.add(arena);
    return place(arena, 0, bytes);
  }

  private Allocation place(Arena arena, int first, long bytes) throws IOException {
    long at = (long) first * PAGE;
    try {
      arena.file.reserve(at, bytes);
    } catch (IOException e) {
      shrink(arena);
      throw e;
    }
    arena.open.set(first, first + pages(bytes));
    arena.unavailable.set(first, first + pages(bytes));
    openBytes += bytes;
    return Allocation.partOf(
        arena.file, at, bytes, closed -> free(arena, first, bytes, closed.isExposed()));
  }

  private synchronized void free(Arena arena, int first, long bytes, boolean exposed) {
    int end = first + pages(bytes);
    arena.open.clear(first, end);
    if (exposed) {
      arena.file.mapping().expose();
    } else {
      arena.unavailable.clear(first, end);
    }
    openBytes -= bytes;
    if (arena.open.length() < end) {
      shrink(arena);
    }
  }

  private void shrink(Arena arena) {
    try {
      arena.file.freePagesFrom((long) arena.open.length() * PAGE);
    } finally {
      if (arena.open.isEmpty()) {
        arenas.remove(arena);
        arena.file.close();
      }
    }
  }

  private static int pages(long bytes) {
    return (int) ((bytes + PAGE - 1) / PAGE);
  }
}
