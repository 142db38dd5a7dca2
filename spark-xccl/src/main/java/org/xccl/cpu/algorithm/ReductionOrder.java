package org.xccl.cpu.algorithm;

/**
 * The order in which an algorithm combines the ranks' inputs for one element, as an expression. The
 * rounding of floats depends on it, so {@link ZeroCopyReduce} follows the order of the algorithm
 * that it replaces.
 */
sealed interface ReductionOrder {
  /** The input of the rank that is {@code distance} places before the root in its group. */
  record Input(int distance) implements ReductionOrder {}

  /** {@code first op second}. */
  record Combined(ReductionOrder first, ReductionOrder second) implements ReductionOrder {}
}
