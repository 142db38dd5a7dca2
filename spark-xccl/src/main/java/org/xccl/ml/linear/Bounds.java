package org.xccl.ml.linear;

import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * The lower and the upper bound of each element of a linear model, by its index in the {@link
 * ModelLayout}.
 */
record Bounds(IntToDoubleFunction lower, IntToDoubleFunction upper) {
  /** Whether any index from {@code from} up to, but excluding, {@code to} has a finite bound. */
  boolean limitsAny(int from, int to) {
    return IntStream.range(from, to)
        .anyMatch(index ->
            lower.applyAsDouble(index) > Double.NEGATIVE_INFINITY
                || upper.applyAsDouble(index) < Double.POSITIVE_INFINITY);
  }
}
