package org.xccl.cpu.algorithm;

import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * Reduces up a {@link Tree}, a slice at a time so that the levels overlap. Distances count
 * backwards round the ring, so that in a chain each rank sends to its next rank. The caller must
 * still apply {@code Reducer.finish} to the result.
 */
public final class TreeReduce {
  private TreeReduce() {}

  /** The order in which {@link #run} combines the inputs of a group of this size. */
  static ReductionOrder order(Tree tree, int size) {
    ReductionOrder[] subtrees = new ReductionOrder[size];
    for (int node = size - 1; node >= 0; node--) {
      subtrees[node] = new ReductionOrder.Input(node);
      for (int i = 0; i < tree.children(node, size); i++) {
        subtrees[node] = new ReductionOrder.Combined(subtrees[Tree.child(node, i)], subtrees[node]);
      }
    }
    return subtrees[0];
  }

  public static void run(
      SendRecv step,
      Scratch scratch,
      RankGroup group,
      int root,
      Memory send,
      Memory recv,
      long start,
      long bytes) {
    Tree tree = Tree.suiting(group, bytes);
    int node = group.wrap(root - group.me());
    int parent = tree.parent(node);
    int children = tree.children(node, group.size());
    for (long at = start; at < start + bytes; at += group.stepBytes()) {
      long length = Math.min(group.stepBytes(), start + bytes - at);
      Memory partial = send;
      long partialAt = at;
      for (int i = 0; i < children; i++) {
        Memory sum = node == 0 ? recv : scratch.area(0, length);
        long sumAt = node == 0 ? at : 0;
        step.receive(group.rankAt(root - Tree.child(node, i)), sum, sumAt, length)
            .reducingWith(partial, partialAt)
            .run();
        partial = sum;
        partialAt = sumAt;
      }
      if (parent != Tree.NONE) {
        step.send(group.rankAt(root - parent), partial, partialAt, length).run();
      } else {
        Memory.copy(partial, partialAt, recv, at, length); // copies only in a group of one
      }
    }
  }
}
