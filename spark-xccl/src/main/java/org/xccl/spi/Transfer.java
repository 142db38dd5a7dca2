package org.xccl.spi;

import org.xccl.ElementType;
import org.xccl.memory.Memory;

/** A send to another rank, or a receive from one. */
public record Transfer(boolean sends, int peer, Memory memory, ElementType type) {
  /** A copy within this rank, between memories of one size. */
  public record Local(Memory from, Memory to) {}

  public long count() {
    return memory.bytes() / type.bytes();
  }
}
