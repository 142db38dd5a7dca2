package org.xccl.spi;

import java.util.List;

/** The ranks that run one algorithm together, in ring order. */
public final class RankGroup {
  /**
   * The slowest kind of link between two ranks of a group. It stays {@code SHARED_MEMORY} where
   * they had to fall back to TCP, so that the same algorithms run.
   */
  public enum Reach {
    SHARED_MEMORY,
    LOOPBACK,
    NETWORK
  }

  private final int[] ranks;
  private final int me;
  private final Reach reach;

  public RankGroup(List<Integer> ranks, int rank, Reach reach) {
    this.ranks = ranks.stream().mapToInt(Integer::intValue).toArray();
    this.me = ranks.indexOf(rank);
    this.reach = reach;
  }

  /** This rank's position. */
  public int me() {
    return me;
  }

  /** Whether all of them are on one node. */
  public boolean local() {
    return reach == Reach.SHARED_MEMORY;
  }

  public int size() {
    return ranks.length;
  }

  /** The rank at a position, which wraps around. */
  public int rankAt(int position) {
    return ranks[wrap(position)];
  }

  public int wrap(int position) {
    return Math.floorMod(position, ranks.length);
  }

  public int next() {
    return rankAt(me + 1);
  }

  public int previous() {
    return rankAt(me - 1);
  }

  /**
   * How much one step of a pipeline moves: on one host, little enough to stay in cache until the
   * next step; between hosts, enough to hide the network's latency.
   */
  public long stepBytes() {
    return reach == Reach.NETWORK ? 1 << 20 : 256 << 10;
  }

  /**
   * From this size a ring all-reduce beats halving and doubling, which sends more bytes unless the
   * group's size is a power of 2.
   */
  public long ringBytes() {
    return (Integer.bitCount(size()) == 1 ? 8 : 2) * smallBytes() * size();
  }

  /** Up to this size, the number of rounds matters more than the number of bytes. */
  public long smallBytes() {
    return local() ? 2 << 10 : 16 << 10;
  }
}
