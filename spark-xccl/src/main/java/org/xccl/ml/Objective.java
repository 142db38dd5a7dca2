package org.xccl.ml;

/** One rank's part of a differentiable function, which is the sum of all ranks' parts. */
@FunctionalInterface
public interface Objective {
  /**
   * Returns this rank's part of the value at a point, and adds its part of the gradient.
   *
   * @param point the same on every rank; it must not be changed or kept
   * @param gradient as long as the point, and all zeros on entry
   */
  double evaluate(double[] point, double[] gradient);
}
