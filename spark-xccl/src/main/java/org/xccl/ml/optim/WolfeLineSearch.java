package org.xccl.ml.optim;

import java.util.function.Consumer;

/**
 * Chooses how far to move along a direction. It asks for the weak Wolfe conditions: the objective
 * must fall by enough, and its slope must flatten by enough. Unlike the strong conditions, these
 * can be met by a loss with kinks, such as the hinge.
 */
final class WolfeLineSearch {
  // The constants of the two conditions, usually called c1 and c2.
  private static final double SUFFICIENT_DECREASE = 1e-4;
  private static final double CURVATURE = 0.9;

  private static final int MAX_TRIALS = 40;

  private final ParameterShard shard;
  private final ActiveSet activeSet;
  private final Consumer<Iterate> evaluator;

  /** The evaluator is a collective that sets an iterate's value and gradient from its point. */
  WolfeLineSearch(ParameterShard shard, ActiveSet activeSet, Consumer<Iterate> evaluator) {
    this.shard = shard;
    this.activeSet = activeSet;
    this.evaluator = evaluator;
  }

  /**
   * A collective: returns whether it found a point lower than {@code from}. If so, {@code trial}
   * holds that point, and it is the one that was evaluated last.
   *
   * @param slopes the {@link ActiveSet#slope} of each variable at {@code from}
   * @param isScaled whether the direction's own length is a good first step
   */
  boolean search(
      Iterate from, double[] slopes, double[] direction, boolean isScaled, Iterate trial) {
    double slope = shard.dot(slopes, direction);
    double size = isScaled ? 1 : 1 / Math.sqrt(-slope);
    double tooShort = 0;
    double tooLong = Double.POSITIVE_INFINITY;
    for (int i = 0; i < MAX_TRIALS && -slope * size > Math.ulp(from.value); i++) {
      tryStep(from, size, direction, trial);
      double expected = activeSet.isAlwaysEmpty() ? slope * size : dotStep(slopes, from, trial);
      double rise = trial.value - from.value;
      if (!(rise < 0 && rise <= SUFFICIENT_DECREASE * expected)) {
        tooLong = size;
        // The parabola with the known values and starting slope is lowest at share / 2 of the step.
        double share = Double.isFinite(rise) && rise > expected ? expected / (expected - rise) : 0;
        size =
            tooShort > 0 ? (tooShort + size) / 2 : size * Math.max(0.1, Math.min(0.5, share / 2));
      } else if (dotStep(trial.gradient, from, trial) - dotStep(from.gradient, from, trial)
          >= (CURVATURE - 1) * expected) {
        return true;
      } else if (expected > 0.5 * slope * size) {
        // Variables that stopped at a bound or at 0 cost this step over half of its expected
        // decrease. They would stop there in a longer step too, so none is tried.
        return true;
      } else {
        tooShort = size;
        size = Double.isFinite(tooLong) ? (size + tooLong) / 2 : 4 * size;
      }
    }
    if (tooShort > 0) {
      tryStep(from, tooShort, direction, trial);
    }
    return tooShort > 0;
  }

  private void tryStep(Iterate from, double size, double[] direction, Iterate trial) {
    shard.forEach(
        (first, end) -> activeSet.move(from.point, size, direction, trial.point, first, end));
    evaluator.accept(trial);
  }

  /** A collective: the dot product of a gradient with the step between two iterates. */
  private double dotStep(double[] gradient, Iterate from, Iterate to) {
    return shard.sum((first, end) -> {
      double sum = 0;
      for (int i = first; i < end; i++) {
        sum += gradient[i] * (to.point[i] - from.point[i]);
      }
      return sum;
    });
  }
}
