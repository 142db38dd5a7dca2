package org.xccl.ml;

import org.xccl.ml.optim.OptimizerResult;
import java.io.Serializable;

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
