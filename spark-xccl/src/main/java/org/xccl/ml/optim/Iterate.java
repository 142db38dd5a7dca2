package org.xccl.ml.optim;

/** This rank's shard of a point, with the objective's value and gradient there. It is reused. */
final class Iterate {
  final double[] point;

  /** The gradient of the smooth part of the objective, which leaves out the L1 penalty. */
  final double[] gradient;

  /** The value of the whole objective, summed over all ranks and with all penalties. */
  double value;

  Iterate(double[] point) {
    this.point = point;
    gradient = new double[point.length];
  }
}
