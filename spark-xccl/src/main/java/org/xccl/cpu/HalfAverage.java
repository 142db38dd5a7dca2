package org.xccl.cpu;

import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.memory.Memory;
import org.xccl.spi.Call;
import org.xccl.spi.Engine;
import org.xccl.spi.Operation;

/**
 * Averages {@code FLOAT16} by way of {@code FLOAT32}, a piece at a time. Summed in its own type, a
 * few ordinary values would pass 65,504 and give infinity where the average is finite.
 */
final class HalfAverage {
  private static final int ELEMENTS = 64 << 10;

  private final int ranks;
  private final Call wide = new Call();
  private short[] halves = {};
  private float[] floats = {};

  HalfAverage(int ranks) {
    this.ranks = ranks;
  }

  void run(Call call, Engine engine) {
    int shares = call.operation() == Operation.REDUCE_SCATTER ? ranks : 1;
    if (floats.length == 0) {
      halves = new short[ELEMENTS];
      floats = new float[2 * ELEMENTS];
    }
    Memory narrow = Memory.ofArray(halves, Short.BYTES);
    Memory widened = Memory.ofArray(floats, Float.BYTES);
    for (long at = 0; at < call.count(); at += ELEMENTS / shares) {
      int count = (int) Math.min(ELEMENTS / shares, call.count() - at);
      for (int share = 0; share < shares; share++) {
        Memory.copy(
            call.send(), 2 * (share * call.count() + at), narrow, 2L * share * count, 2L * count);
      }
      for (int i = 0; i < shares * count; i++) {
        floats[i] = Halves.fromFloat16(halves[i]);
      }
      Memory result =
          call.recv().bytes() == 0 ? Memory.NONE : widened.slice(4L * ELEMENTS, 4L * count);
      engine.run(
          wide.reset(call.operation(), ElementType.FLOAT32)
              .reducing(ReduceOp.AVG)
              .rootedAt(call.root())
              .on(widened.slice(0, 4L * shares * count), result, count));
      if (result.bytes() > 0) {
        for (int i = 0; i < count; i++) {
          halves[i] = Halves.toFloat16(floats[ELEMENTS + i]);
        }
        Memory.copy(narrow, 0, call.recv(), 2 * at, 2L * count);
      }
    }
  }
}
