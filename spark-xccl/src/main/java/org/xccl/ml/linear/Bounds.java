package org.xccl.ml.linear;


import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** The least and the most that each number of a linear model may be, by its index. */
record Bounds(IntToDoubleFunction lower, IntToDoubleFunction upper) {
  boolean limitsAny(int from, int to) {
    return IntStream.range(from, to)
        .anyMatch(
            index ->
                lower.applyAsDouble(index) > Double.NEGATIVE_INFINITY
                    || upper.applyAsDouble(index) < Double.POSITIVE_INFINITY);
  }
}
