package org.xccl.ml.optim;

/**
 * Tells which variables are held in place: those at a bound, and those at 0 under an L1 penalty.
 * The optimiser treats both alike. The objective is smooth between such values, and a variable that
 * a step would carry across one stops there.
 */
record ActiveSet(Regularizer regularizer, BoxConstraints box) {
  /** Whether the problem has neither bounds nor an L1 penalty, so that no variable is ever held. */
  boolean isAlwaysEmpty() {
    return !regularizer.hasL1() && !box.hasBounds();
  }

  boolean contains(int i, double value) {
    return regularizer.isAtKink(i, value) || box.isAtBound(i, value);
  }

  /**
   * The whole objective's slope along variable i, on the side where it falls. It is 0 if no allowed
   * move of that variable lowers the objective.
   */
  double slope(int i, double value, double gradient) {
    return box.projectedGradient(i, value, regularizer.pseudoGradient(i, value, gradient));
  }

  /**
   * Sets {@code moved} to the point plus {@code size} times the direction, except that variables
   * stop where they join the active set. It covers the variables from {@code from} up to {@code
   * to}.
   */
  void move(double[] point, double size, double[] direction, double[] moved, int from, int to) {
    for (int i = from; i < to; i++) {
      moved[i] = point[i] + size * direction[i];
    }
    regularizer.projectOntoOrthant(point, moved, from, to);
    box.clamp(moved, from, to);
  }
}
