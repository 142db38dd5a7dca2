package org.xccl.ml.optim;

import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The L1 and L2 penalties on the variables of one shard. */
final class Regularizer {
  // The weight of each variable's penalty. An array is empty if the problem has no such penalty.
  private final double[] l1;
  private final double[] l2;

  Regularizer(
      ParameterShard shard, @Nullable IntToDoubleFunction l1, @Nullable IntToDoubleFunction l2) {
    this.l1 = shard.tabulate(l1);
    this.l2 = shard.tabulate(l2);
    for (double[] weights : new double[][] {this.l1, this.l2}) {
      for (int i = 0; i < weights.length; i++) {
        if (!(weights[i] >= 0)) {
          throw new IllegalArgumentException(
              "Variable %s has the penalty %s, but it must be at least 0."
                  .formatted(shard.first + i, weights[i]));
        }
      }
    }
  }

  boolean hasL1() {
    return l1.length > 0;
  }

  /**
   * Returns the sum of both penalties on a range of variables, and adds the L2 penalty's gradient
   * to {@code gradient}.
   */
  double penalise(double[] point, double[] gradient, int from, int to) {
    double penalty = 0;
    for (int i = from; i < Math.min(to, l2.length); i++) {
      double slope = l2[i] * point[i];
      gradient[i] += slope;
      penalty += 0.5 * slope * point[i];
    }
    for (int i = from; i < Math.min(to, l1.length); i++) {
      penalty += l1[i] * Math.abs(point[i]);
    }
    return penalty;
  }

  /** Whether variable i is 0 and has an L1 penalty, which has no derivative there. */
  boolean isAtKink(int i, double value) {
    return value == 0 && l1.length > 0 && l1[i] > 0;
  }

  /**
   * Adds the L1 penalty's slope to a variable's smooth gradient, as OWL-QN does. At 0, the result
   * is the slope on the side where the objective falls, or 0 if it rises on both sides.
   */
  double pseudoGradient(int i, double value, double gradient) {
    if (l1.length == 0) {
      return gradient;
    }
    return value != 0
        ? gradient + Math.copySign(l1[i], value)
        : Math.copySign(Math.max(0, Math.abs(gradient) - l1[i]), gradient);
  }

  /**
   * Sets to 0 each variable of a range that has an L1 penalty and whose sign in {@code moved} has
   * changed.
   */
  void projectOntoOrthant(double[] point, double[] moved, int from, int to) {
    for (int i = from; i < Math.min(to, l1.length); i++) {
      if (l1[i] > 0 && moved[i] * point[i] < 0) {
        moved[i] = 0;
      }
    }
  }
}
