package org.xccl.ml.optim;

import java.util.Arrays;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.ml.Objective;
import org.xccl.ml.compute.Segments;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.compute.VectorOps;

/**
 * The range of variables that one rank's optimiser stores and updates. In a small problem, every
 * rank has all the variables and repeats the same arithmetic, so an evaluation needs only one
 * all-reduce. A large problem is cut into equal shards, and the last rank also takes the few
 * variables that are left over.
 */
public final class ParameterShard {
  /**
   * From this many variables on, dividing the optimiser's arithmetic saves more time than an
   * all-reduce for each dot product costs.
   */
  private static final int MIN_SHARDED = 1 << 15;

  final int first;
  final int length;

  private final Communicator comm;
  private final ThreadTeam threads;
  private final Segments segments;

  /** The number of variables in each equal shard, or 0 if the problem is not sharded. */
  private final int shardSize;

  private final boolean ownsRemainder;
  private final double[] point;
  private final double[] gradient;

  /**
   * The buffer for the all-reduce: the gradient of the variables that are in none of the equal
   * shards, and then the objective's value. A lone rank needs none.
   */
  private final double[] remainder;

  private final double[] scalar = new double[1];

  ParameterShard(Communicator comm, ThreadTeam threads, int variables) {
    this.threads = threads;
    this.comm = comm;
    shardSize = isLargeEnoughToShard(variables) && comm.size() > 1 ? variables / comm.size() : 0;
    ownsRemainder = shardSize == 0 || comm.rank() == comm.size() - 1;
    remainder = new double[comm.size() == 1 ? 0 : variables - shardSize * comm.size() + 1];
    first = shardSize * comm.rank();
    length = ownsRemainder ? variables - first : shardSize;
    segments = new Segments(threads, length);
    point = new double[variables];
    gradient = new double[variables];
  }

  public static boolean isLargeEnoughToShard(int variables) {
    return variables >= MIN_SHARDED;
  }

  /** The function's value for each variable of this shard, or an empty array if it is null. */
  double[] tabulate(@Nullable IntToDoubleFunction function) {
    if (function == null) {
      return new double[0];
    }
    double[] values = new double[length];
    Arrays.setAll(values, i -> function.applyAsDouble(first + i));
    return values;
  }

  /** The whole point of the latest {@link #gather} or {@link #evaluate}. */
  double[] point() {
    return point;
  }

  /** A collective: puts the whole point together from each rank's shard of it. */
  void gather(double[] own) {
    segments.copy(own, 0, point, first);
    if (shardSize > 0) {
      XcclBuffer whole = XcclBuffer.of(point);
      long sharded = (long) shardSize * comm.size();
      comm.allGather(whole.slice(first, shardSize), whole.slice(0, sharded));
      comm.broadcast(whole.slice(sharded, point.length - sharded), comm.size() - 1);
    }
  }

  /**
   * A collective: returns the objective's value summed over all ranks, and sets {@code ownGradient}
   * to this rank's shard of the summed gradient.
   */
  double evaluate(Objective objective, double[] own, double[] ownGradient) {
    gather(own);
    new Segments(threads, gradient.length)
        .forEach((from, to) -> Arrays.fill(gradient, from, to, 0));
    if (comm.size() == 1) {
      double value = objective.evaluate(point, gradient);
      segments.copy(gradient, 0, ownGradient, 0);
      return value;
    }
    int unsharded = remainder.length - 1;
    remainder[unsharded] = objective.evaluate(point, gradient);
    System.arraycopy(gradient, gradient.length - unsharded, remainder, 0, unsharded);
    comm.allReduce(remainder, ReduceOp.SUM);
    if (shardSize > 0) {
      comm.reduceScatter(
          XcclBuffer.of(gradient).slice(0, gradient.length - unsharded),
          XcclBuffer.of(ownGradient).slice(0, shardSize),
          ReduceOp.SUM);
    }
    if (ownsRemainder) {
      System.arraycopy(remainder, 0, ownGradient, shardSize, unsharded);
    }
    return remainder[unsharded];
  }

  /** Runs an action over this rank's shard, on all its threads. */
  void forEach(ThreadTeam.RangeAction action) {
    segments.forEach(action);
  }

  /** A collective: adds up the parts of a sum over all shards. */
  double sum(Segments.Sum part) {
    scalar[0] = segments.sum(part);
    if (shardSize > 0) {
      comm.allReduce(scalar, ReduceOp.SUM);
    }
    return scalar[0];
  }

  /** A collective: the dot product of two whole vectors, given this rank's shards of them. */
  double dot(double[] a, double[] b) {
    return sum((from, to) -> VectorOps.dot(a, from, b, from, to - from));
  }
}
