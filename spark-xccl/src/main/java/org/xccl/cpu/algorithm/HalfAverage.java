package org.xccl.cpu.algorithm;

import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.cpu.kernel.HalfConverter;
import org.xccl.cpu.kernel.Kernel;
import org.xccl.memory.Memory;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.Call;
import org.xccl.spi.Operation;

/**
 * Averages {@code FLOAT16} by way of {@code FLOAT32}, a piece at a time. Summed in its own type, a
 * few ordinary values would pass 65,504 and give infinity where the average is finite.
 */
public final class HalfAverage {
  private static final int ELEMENTS = 64 << 10;
  private static final int WORDS = Kernel.TILE_BYTES / Integer.BYTES;

  private final int ranks;
  private final Call wide = new Call();
  private final HalfConverter halves = new HalfConverter(false);
  private final int[] pairs = new int[WORDS];
  private final float[] floats = new float[WORDS];
  private final Memory pairsMemory = Memory.ofArray(pairs, Integer.BYTES);
  private final Memory floatsMemory = Memory.ofArray(floats, Float.BYTES);
  private Memory widened = Memory.NONE;

  public HalfAverage(int ranks) {
    this.ranks = ranks;
  }

  public void run(Call call, BackendCommunicator backendComm) {
    int shares = call.operation() == Operation.REDUCE_SCATTER ? ranks : 1;
    int piece = Math.max(2, ELEMENTS / shares & -2);
    if (widened.bytes() == 0) {
      widened = Memory.of(new long[2 * ELEMENTS]);
    }
    for (long at = 0; at < call.count(); at += piece) {
      int count = (int) Math.min(piece, call.count() - at);
      int even = (count + 1) & -2;
      for (int share = 0; share < shares; share++) {
        widen(call.send().slice(2 * (share * call.count() + at), 2L * count), 4L * share * even);
      }
      Memory result =
          call.recv().bytes() == 0
              ? Memory.NONE
              : widened.slice(widened.bytes() - 4L * even, 4L * even);
      backendComm.run(
          wide.reset(call.operation(), ElementType.FLOAT32)
              .reducing(ReduceOp.AVG)
              .rootedAt(call.root())
              .on(widened.slice(0, 4L * shares * even), result, even));
      if (result.bytes() > 0) {
        narrow(result, call.recv().slice(2 * at, 2L * count));
      }
    }
  }

  /** The floats lie in another order than the halves, which {@link #narrow} undoes. */
  private void widen(Memory from, long to) {
    for (long at = 0; at < from.bytes(); at += Kernel.TILE_BYTES) {
      int bytes = (int) Math.min(Kernel.TILE_BYTES, from.bytes() - at);
      int words = (bytes + 2) / Integer.BYTES;
      Memory.copy(from, at, pairsMemory, 0, bytes);
      for (int side = HalfConverter.HIGH;
          side <= HalfConverter.LOW;
          side += Short.SIZE, to += 4L * words) {
        halves.widen(pairs, side, floats, floatsMemory, words);
        Memory.copy(floatsMemory, 0, widened, to, 4L * words);
      }
    }
  }

  private void narrow(Memory result, Memory into) {
    for (long at = 0, from = 0; at < into.bytes(); at += Kernel.TILE_BYTES) {
      int bytes = (int) Math.min(Kernel.TILE_BYTES, into.bytes() - at);
      int words = (bytes + 2) / Integer.BYTES;
      for (int side = HalfConverter.HIGH;
          side <= HalfConverter.LOW;
          side += Short.SIZE, from += 4L * words) {
        Memory.copy(result, from, floatsMemory, 0, 4L * words);
        halves.narrow(floats, floatsMemory, pairs, side, words);
      }
      Memory.copy(pairsMemory, 0, into, at, bytes);
    }
  }
}
