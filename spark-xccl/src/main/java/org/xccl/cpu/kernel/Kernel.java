package org.xccl.cpu.kernel;

import org.xccl.ReduceOp;
import org.xccl.memory.Memory;

/**
 * The ops for one kind of element, as {@code a[i] = a[i] op b[i]} over two small arrays.
 *
 * <p>Data is copied into these tiles and back because Java 17 vectorises only such loops: short,
 * free of branches, over arrays of one type, with one index from zero. The tiles stay in the
 * first-level cache, so the copies cost far less than scalar arithmetic would. Java has no generics
 * over primitives, hence a class per type.
 */
public abstract class Kernel {
  public static final int TILE_BYTES = 4096;

  private final Memory result;
  private final Memory operand;
  private final int shift;
  private final int unit;

  /**
   * Each array entry is a word of {@code wordBytes}, and may hold several elements of {@code unit}
   * bytes.
   */
  Kernel(Object a, Object b, int wordBytes, int unit) {
    result = Memory.ofArray(a, wordBytes);
    operand = Memory.ofArray(b, wordBytes);
    shift = Integer.numberOfTrailingZeros(wordBytes);
    this.unit = unit;
  }

  final Memory result() {
    return result;
  }

  final Memory operand() {
    return operand;
  }

  final int unit() {
    return unit;
  }

  /**
   * The number of words to pass to an op. If the last is only partly filled, the rest of it is
   * computed and ignored.
   */
  final int words(int bytes) {
    return (bytes + (1 << shift) - 1) >> shift;
  }

  final void apply(ReduceOp op, int count) {
    switch (op) {
      case SUM, AVG -> sum(count);
      case PRODUCT -> product(count);
      case MAX -> max(count);
      case MIN -> min(count);
    }
  }

  abstract void sum(int count);

  abstract void product(int count);

  abstract void max(int count);

  abstract void min(int count);

  /** Only floats are averaged. */
  void divide(int count, int divisor) {
    throw new IllegalStateException("Integers have no average");
  }

  void unifyNaNs(int count) {}
}
