package org.xccl.ml.linear;


import java.io.Serializable;

/**
 * The elastic net on a model's coefficients.
 *
 * @param standardised whether it weighs each coefficient by its feature's standard deviation
 */
 public record Penalty(double l1, double l2, boolean standardised) implements Serializable {
   public static Penalty of(double regParam, double elasticNetParam, boolean standardised) {
    return new Penalty(regParam * elasticNetParam, regParam * (1 - elasticNetParam), standardised);
  }

  boolean isNone() {
    return l1 == 0 && l2 == 0;
  }

  Penalty times(double factor) {
    return new Penalty(l1 * factor, l2 * factor, standardised);
  }

  /**
   * The size of a coefficient whose variable is 1. It gives all variables about the same curvature,
   * the penalty's included. A constant feature's coefficient stays 0, as in MLlib.
   */
  double scale(double deviation) {
    if (deviation == 0) {
      return 0;
    }
    return 1 / (standardised ? deviation : Math.sqrt(deviation * deviation + l2));
  }

  /** The L1 weight of a variable with that {@link #scale}. */
  double l1(double scale) {
    return standardised ? l1 : l1 * scale;
  }

  /** The L2 weight of a variable with that {@link #scale}. */
  double l2(double scale) {
    return standardised ? l2 : l2 * scale * scale;
  }
}
