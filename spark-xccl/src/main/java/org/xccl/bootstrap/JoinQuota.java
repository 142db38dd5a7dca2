package org.xccl.bootstrap;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.xccl.XcclException;
import org.xccl.memory.ProcessLimits;

/**
 * How many ranks of one communicator this process can hold. It is worked out when the first of them
 * joins, and a rank past it is refused before the process runs out of anything.
 */
final class JoinQuota {
  private static final int MOST_RANKS = 1024;

  /**
   * Two for a selector, one for the listening socket, both ends of the connection to the bootstrap
   * server, and a shared file.
   */
  private static final int DESCRIPTORS_PER_RANK = 6;

  private static final int SPARE_DESCRIPTORS = 32;

  /** What a rank keeps on the heap for each peer: its address, links and queues, with a margin. */
  private static final long HEAP_BYTES_PER_PEER = 4096;

  private static final Map<ByteBuffer, JoinQuota> BY_ADDRESS = new HashMap<>();

  private final ByteBuffer key;
  private int limit = MOST_RANKS;
  private String reason = "which is the library's limit. Spread the ranks over more processes.";
  private final AtomicInteger joined = new AtomicInteger();
  private int open;

  private JoinQuota(ByteBuffer key, int size) {
    this.key = key;
    int inUse = ProcessLimits.openDescriptors();
    lowerTo(
        (ProcessLimits.DESCRIPTORS - inUse - SPARE_DESCRIPTORS) / DESCRIPTORS_PER_RANK,
        "since each needs "
            + DESCRIPTORS_PER_RANK
            + " file descriptors, and "
            + inUse
            + " of the process's "
            + ProcessLimits.DESCRIPTORS
            + " were open already. Raise ulimit -n, or use fewer ranks in each process.");
    long heap = Runtime.getRuntime().maxMemory();
    lowerTo(
        heap / (HEAP_BYTES_PER_PEER * size),
        "since each of the "
            + size
            + " needs "
            + (HEAP_BYTES_PER_PEER * size / 1024)
            + " KiB of a heap of "
            + (heap >> 20)
            + " MiB. Raise -Xmx (Spark's driver or executor memory), or use fewer ranks in each"
            + " process.");
  }

  private void lowerTo(long ranks, String why) {
    if (ranks < limit) {
      limit = (int) Math.max(ranks, 0);
      reason = why;
    }
  }

  /**
   * Counts a joining rank, which must {@link Permit#release} the result.
   *
   * @throws XcclException if an earlier rank has been refused. That one tells the bootstrap server,
   *     so this one need not open a connection.
   */
  static synchronized Permit acquire(BootstrapAddress bootstrapAddress, int size, String name) {
    ByteBuffer key = ByteBuffer.allocate(BootstrapAddress.BYTES);
    bootstrapAddress.write(key);
    JoinQuota quota = BY_ADDRESS.computeIfAbsent(key.flip(), absent -> new JoinQuota(absent, size));
    if (quota.joined.get() > quota.limit) {
      throw new XcclException(name + " could not join: " + quota.refusal());
    }
    quota.open++;
    return new Permit(quota, quota.joined.incrementAndGet() <= quota.limit);
  }

  private static synchronized void releaseOne(JoinQuota quota) {
    if (--quota.open == 0) {
      BY_ADDRESS.remove(quota.key);
    }
  }

  private String refusal() {
    return "its process can hold at most " + limit + " ranks of this communicator, " + reason;
  }

  /** One rank's part of a quota. */
  record Permit(JoinQuota quota, boolean granted) {
    /**
     * Throws if the rank is past the limit. Call it once the bootstrap server can tell the other
     * ranks.
     */
    void check() {
      if (!granted) {
        throw new XcclException(quota.refusal());
      }
    }

    /** How many ranks of the communicator have begun to join in this process. */
    int ranksInProcess() {
      return quota.joined.get();
    }

    void release() {
      releaseOne(quota);
    }
  }
}
