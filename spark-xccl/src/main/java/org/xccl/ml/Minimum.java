package org.xccl.ml;

import java.io.Serializable;
import org.xccl.ml.optim.OptimizerResult;

/** Where a minimisation ended. */
public final class Minimum implements Serializable {
  private static final long serialVersionUID = 1;

  private final double[] point;
  private final double[] history;

  Minimum(OptimizerResult result) {
    point = result.point();
    history = result.objectiveHistory();
  }

  /** The best point found. */
  public double[] point() {
    return point;
  }

  /** The objective, penalties included, at the start and after each iteration. */
  public double[] objectiveHistory() {
    return history;
  }
}
