package org.xccl;

import java.util.ArrayList;
import java.util.List;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;

/** Keeps the memory of one call from being freed by a {@code close} on another thread. */
final class RetainedBuffers {
  private final List<Allocation> held = new ArrayList<>(2);

  void add(Memory memory) {
    Allocation allocation = memory.allocation();
    if (allocation != null) {
      if (!allocation.retain()) {
        throw new IllegalArgumentException("A buffer of this call is closed.");
      }
      held.add(allocation);
    }
  }

  void release() {
    while (!held.isEmpty()) {
      held.remove(held.size() - 1).release();
    }
  }
}
