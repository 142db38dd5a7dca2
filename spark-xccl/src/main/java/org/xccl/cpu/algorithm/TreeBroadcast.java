package org.xccl.cpu.algorithm;

import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/** Passes the root's data down a {@link Tree}, a slice at a time so that the levels overlap. */
public final class TreeBroadcast {
  private TreeBroadcast() {}

  public static void run(
      SendRecv step, RankGroup group, int root, Memory buffer, long bufferAt, long bytes) {
    Tree tree = Tree.suiting(group, bytes);
    int node = group.wrap(group.me() - root);
    int parent = tree.parent(node);
    int children = tree.children(node, group.size());
    long slice = group.size() == 2 ? bytes : group.stepBytes();
    for (long at = 0; at < bytes; at += slice) {
      long length = Math.min(slice, bytes - at);
      if (parent != Tree.NONE) {
        step.receive(group.rankAt(root + parent), buffer, bufferAt + at, length).run();
      }
      for (int i = children - 1; i >= 0; i--) {
        step.send(group.rankAt(root + Tree.child(node, i)), buffer, bufferAt + at, length).run();
      }
    }
  }
}
