package org.xccl.cpu.kernel;

import java.util.EnumMap;
import java.util.Map;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.memory.Memory;

/** Applies the current call's op to memory of any kind, through a {@link Kernel}'s tiles. */
public final class Reducer {
  private final int ranks;
  private final Map<ElementType, Kernel> kernels = new EnumMap<>(ElementType.class);
  private Kernel kernel = new FloatKernel();
  private ElementType type = ElementType.FLOAT32;
  private ReduceOp op = ReduceOp.SUM;
  private boolean unifiesNaNs;

  public Reducer(int ranks) {
    this.ranks = ranks;
  }

  public void select(ElementType newType, ReduceOp newOp) {
    if (newType != type) {
      kernel = kernels.computeIfAbsent(newType, Reducer::kernelFor);
      type = newType;
    }
    op = newOp;
  }

  private static Kernel kernelFor(ElementType type) {
    return switch (type) {
      case INT8, INT16, INT32 -> new IntKernel(type.bytes(), true);
      case BOOL, UINT8, UINT16, UINT32 -> new IntKernel(type.bytes(), false);
      case INT64, UINT64 -> new LongKernel(type == ElementType.INT64);
      case FLOAT16, BFLOAT16 -> new HalfKernel(type == ElementType.BFLOAT16);
      case FLOAT32, COMPLEX64 -> new FloatKernel();
      case FLOAT64, COMPLEX128 -> new DoubleKernel();
    };
  }

  /** The size of the pieces that can be reduced on their own. */
  public int unit() {
    return kernel.unit();
  }

  /**
   * Makes every NaN result the same NaN. When both operands are NaN the processor keeps one of
   * them, so two ranks that compute the same sum could otherwise end with different bits.
   */
  public void unifyNaNs(boolean unify) {
    unifiesNaNs = unify;
  }

  /** {@code into = first op second}. {@code into} may be either operand. */
  public void combine(
      Memory first,
      long firstAt,
      Memory second,
      long secondAt,
      Memory into,
      long intoAt,
      long bytes) {
    for (long at = 0; at < bytes; at += Kernel.TILE_BYTES) {
      int length = (int) Math.min(Kernel.TILE_BYTES, bytes - at);
      load(first, firstAt + at, length);
      fold(second, secondAt + at, length);
      if (unifiesNaNs) {
        kernel.unifyNaNs(kernel.words(length));
      }
      store(into, intoAt + at, length);
    }
  }

  /** Turns a reduction over all ranks into the result, which for an average is a division. */
  public void finish(Memory memory, long memoryAt, long bytes) {
    for (long at = 0; op == ReduceOp.AVG && at < bytes; at += Kernel.TILE_BYTES) {
      int length = (int) Math.min(Kernel.TILE_BYTES, bytes - at);
      load(memory, memoryAt + at, length);
      finishTile(length);
      store(memory, memoryAt + at, length);
    }
  }

  /** Starts a tile of results from this memory. */
  public void load(Memory from, long at, int bytes) {
    Memory.copy(from, at, kernel.result(), 0, bytes);
  }

  /** Reduces this memory into the tile. */
  public void fold(Memory from, long at, int bytes) {
    Memory.copy(from, at, kernel.operand(), 0, bytes);
    kernel.apply(op, kernel.words(bytes));
  }

  /** Does what {@link #finish} does, to the tile. */
  public void finishTile(int bytes) {
    if (op == ReduceOp.AVG) {
      kernel.divide(kernel.words(bytes), ranks);
    }
  }

  public void store(Memory into, long at, int bytes) {
    Memory.copy(kernel.result(), 0, into, at, bytes);
  }
}
