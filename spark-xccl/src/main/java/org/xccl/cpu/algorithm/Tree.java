package org.xccl.cpu.algorithm;

import org.xccl.spi.RankGroup;

/**
 * The shapes in which broadcast and reduce arrange a group, by distance from the root. A binomial
 * tree has the fewest rounds. A chain, fed in slices, has every rank send each byte only once.
 */
enum Tree {
  BINOMIAL,
  CHAIN;

  static final int NONE = -1;

  /**
   * A chain is faster for long messages, where the root of a binomial tree would have to send every
   * byte several times.
   */
  static Tree suiting(RankGroup group, long bytes) {
    return bytes >= Math.max(group.stepBytes(), (long) group.size() * group.smallBytes())
        ? CHAIN
        : BINOMIAL;
  }

  int parent(int node) {
    return node == 0 ? NONE : this == CHAIN ? node - 1 : node & (node - 1);
  }

  int children(int node, int size) {
    int count = 0;
    while (node + (1 << count) < size
        && (this == CHAIN ? count == 0 : node == 0 || 1 << count < Integer.lowestOneBit(node))) {
      count++;
    }
    return count;
  }

  /** A later child has a larger subtree. */
  static int child(int node, int index) {
    return node + (1 << index);
  }
}
