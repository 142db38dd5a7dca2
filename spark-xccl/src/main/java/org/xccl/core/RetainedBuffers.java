package org.xccl.core;

import java.util.ArrayList;
import java.util.List;
import org.xccl.memory.Memory;
import org.xccl.memory.ReferenceCounted;

/** Keeps the memory of one call from being freed by a {@code close} on another thread. */
public final class RetainedBuffers {
  private final List<ReferenceCounted> retained = new ArrayList<>(2);

  public void add(Memory memory) {
    ReferenceCounted allocation = memory.owner();
    if (allocation != null) {
      if (!allocation.retain()) {
        throw new IllegalArgumentException("A buffer of this call is closed.");
      }
      retained.add(allocation);
    }
  }

  public void release() {
    while (!retained.isEmpty()) {
      retained.remove(retained.size() - 1).release();
    }
  }
}
