package org.xccl.cpu;

import java.util.List;

/** The ranks that run one algorithm together, in ring order. */
final class Team {
  private final int[] ranks;
  private final int me;
  private final boolean local;

  /** With {@code local}, all of them share memory. */
  Team(List<Integer> ranks, int rank, boolean local) {
    this.ranks = ranks.stream().mapToInt(Integer::intValue).toArray();
    this.me = ranks.indexOf(rank);
    this.local = local;
  }

  /** This rank's position. */
  int me() {
    return me;
  }

  boolean local() {
    return local;
  }

  int size() {
    return ranks.length;
  }

  /** The rank at a position, which wraps around. */
  int rankAt(int position) {
    return ranks[wrap(position)];
  }

  int wrap(int position) {
    return Math.floorMod(position, ranks.length);
  }

  int next() {
    return rankAt(me + 1);
  }

  int previous() {
    return rankAt(me - 1);
  }

  /**
   * How much one step of a pipeline moves: in shared memory, little enough to stay in cache until
   * the next step; over TCP, enough to hide the network's latency.
   */
  long stepBytes() {
    return local ? 256 << 10 : 1 << 20;
  }

  /** Up to this size, the number of rounds matters more than the number of bytes. */
  long smallBytes() {
    return local ? 2 << 10 : 32 << 10;
  }
}
