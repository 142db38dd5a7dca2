package org.xccl.ml;

import java.util.Arrays;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/**
 * The variables that one rank's optimiser looks after. In a narrow problem every rank has all of
 * them and does the same sums, so a step costs one all-reduce. A wide one is cut into equal slices,
 * and the last rank also takes the few variables that are left over.
 */
final class ParameterShard {
  /** From here, the optimiser's arithmetic outweighs an all-reduce for each dot product. */
  private static final int WIDE = 1 << 15;

  final int first;
  final int length;

  private final Communicator comm;
  private final int each;
  private final boolean hasRest;
  private final double[] point;
  private final double[] gradient;

  /** The gradient of the variables in no equal slice, and last the value. */
  private final double[] rest;

  private final double[] scalar = new double[1];

  ParameterShard(Communicator comm, int variables) {
    this.comm = comm;
    each = isWide(variables) && comm.size() > 1 ? variables / comm.size() : 0;
    hasRest = each == 0 || comm.rank() == comm.size() - 1;
    rest = new double[variables - each * comm.size() + 1];
    first = each * comm.rank();
    length = hasRest ? variables - first : each;
    point = new double[variables];
    gradient = new double[variables];
  }

  static boolean isWide(int variables) {
    return variables >= WIDE;
  }

  /** The whole point of the latest {@link #gather} or {@link #evaluate}. */
  double[] point() {
    return point;
  }

  /** A collective: puts the whole point together from each rank's slice of it. */
  void gather(double[] own) {
    System.arraycopy(own, 0, point, first, length);
    if (each > 0) {
      XcclBuffer whole = XcclBuffer.of(point);
      long sliced = (long) each * comm.size();
      comm.allGather(whole.slice(first, each), whole.slice(0, sliced));
      comm.broadcast(whole.slice(sliced, point.length - sliced), comm.size() - 1);
    }
  }

  /** A collective: returns the summed value, and sets this slice of the summed gradient. */
  double evaluate(Objective objective, double[] own, double[] ownGradient) {
    gather(own);
    Arrays.fill(gradient, 0);
    int left = rest.length - 1;
    rest[left] = objective.evaluate(point, gradient);
    System.arraycopy(gradient, gradient.length - left, rest, 0, left);
    comm.allReduce(rest, ReduceOp.SUM);
    if (each > 0) {
      comm.reduceScatter(
          XcclBuffer.of(gradient).slice(0, gradient.length - left),
          XcclBuffer.of(ownGradient).slice(0, each),
          ReduceOp.SUM);
    }
    if (hasRest) {
      System.arraycopy(rest, 0, ownGradient, each, left);
    }
    return rest[left];
  }

  /** A collective: the sum of a number from each slice. */
  double sum(double own) {
    scalar[0] = own;
    if (each > 0) {
      comm.allReduce(scalar, ReduceOp.SUM);
    }
    return scalar[0];
  }

  /** A collective. */
  double dot(double[] a, double[] b) {
    return sum(VectorOps.dot(a, b));
  }
}
