package org.xccl.ml.linear;

import java.io.Serializable;

/**
 * The elastic net penalty on a model's coefficients.
 *
 * @param standardised whether each coefficient is multiplied by its feature's standard deviation
 *     before it is penalised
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
   * What the optimiser's variable for a feature with this deviation is multiplied by to give its
   * coefficient. It is chosen so that the objective, with its penalty, has about the same curvature
   * along every variable. A constant feature gets 0, so its coefficient stays 0, as in MLlib.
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
