package org.xccl.memory;

import java.io.IOException;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * This process's one mapping of a {@link SharedFile}, counted by reference. All the ranks of a
 * process use the same one, so mappings grow with the files and not with ranks times files.
 */
public final class FileMapping {
  /** Half of the kernel's limit is left for the JVM's heap, threads and libraries. */
  private static final int MOST = ProcessLimits.MAPPINGS / 2;

  private static final Map<Long, FileMapping> BY_TOKEN = new HashMap<>();

  /** Released mappings that a user's view may still reach. The garbage collector unmaps them. */
  private static final Set<Reference<ByteBuffer>> UNCOLLECTED = new HashSet<>();

  private static final ReferenceQueue<ByteBuffer> COLLECTED = new ReferenceQueue<>();

  interface Mapper {
    ByteBuffer map() throws IOException;
  }

  private final long token;
  private final ByteBuffer buffer;
  private int references;
  private volatile boolean exposed;

  private FileMapping(long token, ByteBuffer buffer) {
    this.token = token;
    this.buffer = buffer;
  }

  /** The mapping of the file with this token, made if there is none. The caller must release it. */
  static synchronized FileMapping retain(long token, Mapper mapper) throws IOException {
    FileMapping mapping = BY_TOKEN.get(token);
    if (mapping == null) {
      if (count() >= MOST) {
        throw new IOException(
            "this process has mapped " + MOST + " shared files, which is half of vm.max_map_count");
      }
      mapping = new FileMapping(token, mapper.map());
      BY_TOKEN.put(token, mapping);
    }
    mapping.references++;
    return mapping;
  }

  /**
   * Whether so many files are mapped that further mappings should be made only for calls that
   * cannot do without them.
   */
  public static synchronized boolean areScarce() {
    return count() >= MOST / 2;
  }

  private static int count() {
    for (Reference<?> gone = COLLECTED.poll(); gone != null; gone = COLLECTED.poll()) {
      UNCOLLECTED.remove(gone);
    }
    return BY_TOKEN.size() + UNCOLLECTED.size();
  }

  ByteBuffer buffer() {
    return buffer;
  }

  /** Notes that a user has a view of this memory, so only the garbage collector may unmap it. */
  void expose() {
    exposed = true;
  }

  void release() {
    synchronized (FileMapping.class) {
      if (--references > 0) {
        return;
      }
      BY_TOKEN.remove(token);
      if (exposed) {
        UNCOLLECTED.add(new PhantomReference<>(buffer, COLLECTED));
        return;
      }
    }
    RawMemory.free(buffer);
  }
}
