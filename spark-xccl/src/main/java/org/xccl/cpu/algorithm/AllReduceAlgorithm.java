package org.xccl.cpu.algorithm;

import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.RankGroup;

/**
 * An all-reduce over a group of ranks. Each algorithm is a class whose static {@code run} has this
 * signature. {@code AlgorithmTable} calls those directly, so choosing one costs no virtual call.
 */
@FunctionalInterface
public interface AllReduceAlgorithm {
  /**
   * Reduces {@code bytes} from offset {@code at} of every member's {@code send} into the same place
   * in its {@code recv}, which may be the same memory. It must apply {@link Reducer#finish} once to
   * each element, and leave the same bits on every member.
   */
  void run(
      SendRecv step,
      Reducer reducer,
      RankGroup group,
      Memory send,
      Memory recv,
      long at,
      long bytes);
}
