package org.xccl.ml;

import java.io.Serializable;

/**
 * The loss of one row under a linear model. A fit deserialises a copy for each thread, and never
 * calls one from two threads at once, so it may keep scratch state in instance fields.
 */
@FunctionalInterface
public interface MarginLoss extends Serializable {
  /**
   * Returns the loss, and replaces each margin with the loss's derivative with respect to it.
   *
   * @param margins for each output, its coefficients times the row's features, plus its intercept
   */
  double evaluate(double[] margins, double label);
}
