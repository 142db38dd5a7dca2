package org.xccl.cpu.algorithm;

import org.jspecify.annotations.Nullable;
import org.xccl.memory.Memory;

/** A rank's working memory: two areas, whatever the message's size, made on first use. */
public final class Scratch {
  /** At least as large as any {@code RankGroup.stepBytes}. */
  public static final int BYTES = 1 << 20;

  private final @Nullable Memory[] areas = new Memory[2];

  /** Area {@code index} modulo 2, of at least {@code bytes}. */
  public Memory area(int index, long bytes) {
    Memory area = areas[index & 1];
    if (area == null || area.bytes() < bytes) {
      area =
          Memory.of(
              new long[(int) (Math.max(Long.highestOneBit(bytes - 1) * 2, 4096) / Long.BYTES)]);
      areas[index & 1] = area;
    }
    return area;
  }
}
