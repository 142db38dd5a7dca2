package org.xccl.cpu;

import org.xccl.memory.Memory;

/**
 * Reduces up a {@link Tree}, a slice at a time so that the levels overlap. The tree runs backwards
 * round the ring, so that a chain's data flows to each rank's next. The result is not yet {@link
 * Reducer#finish}ed.
 */
final class TreeReduce {
  private TreeReduce() {}

  /** The order in which {@link #run} combines the inputs of a team of this size. */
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

  static void run(
      Step step,
      Scratch scratch,
      Team team,
      int root,
      Memory send,
      Memory recv,
      long start,
      long bytes) {
    Tree tree = Tree.suiting(team, bytes);
    int node = team.wrap(root - team.me());
    int parent = tree.parent(node);
    int children = tree.children(node, team.size());
    for (long at = start; at < start + bytes; at += team.stepBytes()) {
      long length = Math.min(team.stepBytes(), start + bytes - at);
      Memory partial = send;
      long partialAt = at;
      for (int i = 0; i < children; i++) {
        Memory sum = node == 0 ? recv : scratch.area(0, length);
        long sumAt = node == 0 ? at : 0;
        step.receive(team.rankAt(root - Tree.child(node, i)), sum, sumAt, length)
            .reducingWith(partial, partialAt)
            .run();
        partial = sum;
        partialAt = sumAt;
      }
      if (parent != Tree.NONE) {
        step.send(team.rankAt(root - parent), partial, partialAt, length).run();
      } else {
        Memory.copy(partial, partialAt, recv, at, length); // only a team of one moves any
      }
    }
  }
}
