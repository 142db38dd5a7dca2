package org.xccl.cpu;

import org.xccl.memory.Memory;

/**
 * The ops for one Java element type, as {@code a[i] = a[i] op b[i]} over two small arrays.
 *
 * <p>Data is copied into these tiles and back because Java 17 vectorises only such loops: over
 * arrays, with one index from zero. The tiles stay in the first-level cache, so the copies cost far
 * less than scalar arithmetic would. Java has no generics over primitives, hence a class per type.
 */
abstract class Kernel {
  static final int TILE_BYTES = 4096;

  private final Memory result;
  private final Memory operand;
  private final int shift;

  Kernel(Object a, Object b, int unit) {
    result = Memory.ofArray(a, unit);
    operand = Memory.ofArray(b, unit);
    shift = Integer.numberOfTrailingZeros(unit);
  }

  final Memory result() {
    return result;
  }

  final Memory operand() {
    return operand;
  }

  final int unit() {
    return 1 << shift;
  }

  final int elements(int bytes) {
    return bytes >> shift;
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
