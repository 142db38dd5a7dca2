package org.xccl.cpu.kernel;

import org.xccl.ReduceOp;

/** Both 16-bit floats: widened, reduced as {@code float}, and rounded back. */
final class HalfKernel extends Kernel {
  private static final int WORDS = TILE_BYTES / Integer.BYTES;

  private final int[] a;
  private final int[] b;
  private final HalfConverter halves;
  private final float[] wideA = new float[WORDS];
  private final float[] wideB = new float[WORDS];
  private final FloatKernel floats = new FloatKernel(wideA, wideB);

  HalfKernel(boolean bfloat) {
    this(new int[WORDS], new int[WORDS], bfloat);
  }

  private HalfKernel(int[] a, int[] b, boolean bfloat) {
    super(a, b, Integer.BYTES, Short.BYTES);
    this.a = a;
    this.b = b;
    this.halves = new HalfConverter(bfloat);
  }

  @Override
  void sum(int count) {
    inFloats(ReduceOp.SUM, count);
  }

  @Override
  void product(int count) {
    inFloats(ReduceOp.PRODUCT, count);
  }

  @Override
  void max(int count) {
    inFloats(ReduceOp.MAX, count);
  }

  @Override
  void min(int count) {
    inFloats(ReduceOp.MIN, count);
  }

  @Override
  void divide(int count, int divisor) {
    for (int side = HalfConverter.HIGH; side <= HalfConverter.LOW; side += Short.SIZE) {
      halves.widen(a, side, wideA, floats.result(), count);
      floats.divide(count, divisor);
      halves.narrow(wideA, floats.result(), a, side, count);
    }
  }

  private void inFloats(ReduceOp op, int count) {
    for (int side = HalfConverter.HIGH; side <= HalfConverter.LOW; side += Short.SIZE) {
      halves.widen(a, side, wideA, floats.result(), count);
      halves.widen(b, side, wideB, floats.operand(), count);
      floats.apply(op, count);
      halves.narrow(wideA, floats.result(), a, side, count);
    }
  }
}
