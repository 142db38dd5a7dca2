package org.xccl.ml.optim;

import java.io.Serializable;

/**
 * Where a minimisation ended, or where a checkpoint lets it resume.
 *
 * @param objectiveHistory the objective, penalties included, at the start and after each iteration
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record OptimizerResult(double[] point, double[] objectiveHistory) implements Serializable {
  /** The state of a minimisation that has not begun. */
  public static OptimizerResult startingAt(double[] point) {
    return new OptimizerResult(point, new double[0]);
  }
}
