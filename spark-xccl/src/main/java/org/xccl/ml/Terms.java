package org.xccl.ml;

import java.util.Arrays;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * The penalties and bounds of a slice's variables.
 *
 * <p>A bound, and the kink that an L1 penalty has at zero, are both walls: the objective is smooth
 * between them, and a step that would cross one stops at it.
 */
final class Terms {
  // Each is empty if the problem has none.
  private final double[] l1;
  private final double[] l2;
  private final double[] lower;
  private final double[] upper;

  Terms(
      ParameterShard slice,
      @Nullable IntToDoubleFunction l1,
      @Nullable IntToDoubleFunction l2,
      @Nullable IntToDoubleFunction lower,
      @Nullable IntToDoubleFunction upper) {
    this.l1 = tabulate(slice, l1);
    this.l2 = tabulate(slice, l2);
    this.lower = tabulate(slice, lower);
    this.upper = tabulate(slice, upper);
    for (int i = 0; i < this.lower.length; i++) {
      if (!(this.lower[i] <= this.upper[i])) {
        throw new IllegalArgumentException(
            "Variable %s has the bounds %s and %s, which no number meets."
                .formatted(slice.first + i, this.lower[i], this.upper[i]));
      }
    }
    for (double[] weights : new double[][] {this.l1, this.l2}) {
      for (int i = 0; i < weights.length; i++) {
        if (!(weights[i] >= 0)) {
          throw new IllegalArgumentException(
              "Variable %s has the penalty %s, but it must be at least 0."
                  .formatted(slice.first + i, weights[i]));
        }
      }
    }
  }

  private static double[] tabulate(ParameterShard slice, @Nullable IntToDoubleFunction function) {
    if (function == null) {
      return new double[0];
    }
    double[] values = new double[slice.length];
    Arrays.setAll(values, i -> function.applyAsDouble(slice.first + i));
    return values;
  }

  boolean hasWalls() {
    return l1.length > 0 || lower.length > 0;
  }

  void clamp(double[] point) {
    for (int i = 0; i < lower.length; i++) {
      point[i] = Math.max(lower[i], Math.min(upper[i], point[i]));
    }
  }

  /** Returns the penalties, and adds the gradient of the smooth one. */
  double penalise(double[] point, double[] gradient) {
    double penalty = 0;
    for (int i = 0; i < l2.length; i++) {
      double pull = l2[i] * point[i];
      gradient[i] += pull;
      penalty += 0.5 * pull * point[i];
    }
    for (int i = 0; i < l1.length; i++) {
      penalty += l1[i] * Math.abs(point[i]);
    }
    return penalty;
  }

  boolean isAtWall(int i, double value) {
    return (value == 0 && l1.length > 0 && l1[i] > 0)
        || (lower.length > 0 && (value == lower[i] || value == upper[i]));
  }

  /** The whole objective's slope on the side where it falls, or 0 if no move can lower it. */
  double slope(int i, double value, double gradient) {
    double slope = gradient;
    if (l1.length > 0) {
      slope =
          value != 0
              ? gradient + Math.copySign(l1[i], value)
              : Math.copySign(Math.max(0, Math.abs(gradient) - l1[i]), gradient);
    }
    return lower.length > 0 && value == (slope > 0 ? lower[i] : upper[i]) ? 0 : slope;
  }

  /** Moves the point by {@code size} times the direction, as far as the walls allow. */
  void move(double[] point, double size, double[] direction, double[] moved) {
    for (int i = 0; i < point.length; i++) {
      moved[i] = point[i] + size * direction[i];
    }
    for (int i = 0; i < l1.length; i++) {
      if (l1[i] > 0 && moved[i] * point[i] < 0) {
        moved[i] = 0;
      }
    }
    clamp(moved);
  }
}
