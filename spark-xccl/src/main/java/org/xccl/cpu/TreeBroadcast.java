package org.xccl.cpu;

import org.xccl.memory.Memory;

/** Passes the root's data down a {@link Tree}, a slice at a time so that the levels overlap. */
final class TreeBroadcast {
  private TreeBroadcast() {}

  static void run(Step step, Team team, int root, Memory buffer, long bufferAt, long bytes) {
    Tree tree = Tree.suiting(team, bytes);
    int node = team.wrap(team.me() - root);
    int parent = tree.parent(node);
    int children = tree.children(node, team.size());
    long slice = team.size() == 2 ? bytes : team.stepBytes();
    for (long at = 0; at < bytes; at += slice) {
      long length = Math.min(slice, bytes - at);
      if (parent != Tree.NONE) {
        step.receive(team.rankAt(root + parent), buffer, bufferAt + at, length).run();
      }
      for (int i = children - 1; i >= 0; i--) {
        step.send(team.rankAt(root + Tree.child(node, i)), buffer, bufferAt + at, length).run();
      }
    }
  }
}
