package org.xccl.ml.optim;

import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The lower and upper bounds on the variables of one shard. */
final class BoxConstraints {
  // Both are empty if the problem has no bounds.
  private final double[] lower;
  private final double[] upper;

  BoxConstraints(
      ParameterShard shard,
      @Nullable IntToDoubleFunction lower,
      @Nullable IntToDoubleFunction upper) {
    this.lower = shard.tabulate(lower);
    this.upper = shard.tabulate(upper);
    for (int i = 0; i < this.lower.length; i++) {
      if (!(this.lower[i] <= this.upper[i])) {
        throw new IllegalArgumentException(
            "Variable %s has the bounds %s and %s, which no number meets."
                .formatted(shard.first + i, this.lower[i], this.upper[i]));
      }
    }
  }

  boolean hasBounds() {
    return lower.length > 0;
  }

  /** Moves each variable of a range that lies outside its bounds to the nearer one. */
  void clamp(double[] point, int from, int to) {
    for (int i = from; i < Math.min(to, lower.length); i++) {
      point[i] = Math.max(lower[i], Math.min(upper[i], point[i]));
    }
  }

  boolean isAtBound(int i, double value) {
    return lower.length > 0 && (value == lower[i] || value == upper[i]);
  }

  /** Returns the slope, or 0 if a bound keeps variable i from moving downhill. */
  double projectedGradient(int i, double value, double slope) {
    return lower.length > 0 && value == (slope > 0 ? lower[i] : upper[i]) ? 0 : slope;
  }
}
