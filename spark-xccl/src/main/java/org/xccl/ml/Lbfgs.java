package org.xccl.ml;

import static java.util.Objects.requireNonNull;

import java.util.function.IntToDoubleFunction;
import org.xccl.Communicator;
import org.xccl.common.Preconditions;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.optim.LbfgsOptimizer;
import org.xccl.ml.optim.OptimizerResult;

/**
 * Minimises the sum of every rank's {@link Objective}, with optional penalties and bounds. Each
 * rank of a job makes one with the same settings and calls {@link #minimize}. A wide problem's
 * arithmetic and memory are shared out among the ranks.
 *
 * <p>It stops by the rules of MLlib's optimisers: after {@code maxIter} iterations, when the
 * gradient's length is at most {@code tol} times the objective, when the last 20 iterations gained
 * at most {@code tol} times the first objective, or when no lower point can be found.
 */
public final class Lbfgs {
  /** Is called on every rank, at the start and after each iteration. */
  @FunctionalInterface
  public interface Listener {
    /** Iteration 0 is the start. The point must not be changed or kept. */
    void iterated(int iteration, double objective, double[] point);
  }

  private final LbfgsOptimizer optimizer = new LbfgsOptimizer(100, 1e-6, ThreadTeam.SERIAL);

  /** Starts with 100 iterations, a tolerance of 1e-6, and neither penalties nor bounds. */
  public Lbfgs() {}

  /** The maximum number of iterations. Each evaluates the objective once, or a few times. */
  public Lbfgs maxIter(int count) {
    optimizer.maxIter(Preconditions.atLeast(0, count, "maxIter"));
    return this;
  }

  /** The tolerance for convergence. */
  public Lbfgs tol(double tolerance) {
    Preconditions.check(tolerance >= 0, "tol must be at least 0, but is %s.", tolerance);
    optimizer.tol(tolerance);
    return this;
  }

  /** Adds {@code weight(i) * |x[i]|} for each variable. */
  public Lbfgs l1(IntToDoubleFunction weight) {
    optimizer.l1(requireNonNull(weight, "weight"));
    return this;
  }

  /** Adds {@code weight(i) * x[i] * x[i] / 2} for each variable. */
  public Lbfgs l2(IntToDoubleFunction weight) {
    optimizer.l2(requireNonNull(weight, "weight"));
    return this;
  }

  /** Keeps each variable between two bounds, which may be infinite. */
  public Lbfgs bounds(IntToDoubleFunction least, IntToDoubleFunction most) {
    optimizer.bounds(requireNonNull(least, "least"), requireNonNull(most, "most"));
    return this;
  }

  /** Calls the listener at the start and after each iteration. */
  public Lbfgs onIteration(Listener chosen) {
    optimizer.onIteration(requireNonNull(chosen, "listener")::iterated);
    return this;
  }

  /**
   * Minimises the objective. This is a collective: every rank must call it with the same start, and
   * gets the same result.
   */
  public Minimum minimize(Communicator comm, double[] start, Objective objective) {
    return new Minimum(optimizer.minimize(comm, OptimizerResult.startingAt(start), objective));
  }
}
