package org.xccl.ml;

import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** The least and the most that each number of a linear model may be, by its index. */
record Bounds(IntToDoubleFunction lower, IntToDoubleFunction upper) {
  boolean limitsIntercepts(LinearShape shape) {
    return IntStream.range(shape.intercept(0), shape.intercept(shape.outputs()))
        .anyMatch(
            index ->
                lower.applyAsDouble(index) > Double.NEGATIVE_INFINITY
                    || upper.applyAsDouble(index) < Double.POSITIVE_INFINITY);
  }
}
