package org.xccl.ml;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;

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
  private static final int PATIENCE = 20;

  /** A gradient this short counts as 0. For a small objective it is a share of the first value. */
  private static final double FLAT = 1e-8;

  /** Hears of each iteration, on every rank. */
  @FunctionalInterface
  public interface Listener {
    /** Iteration 0 is the start. The point must not be changed or kept. */
    void iterated(int iteration, double objective, double[] point);
  }

  private int maxIter = 100;
  private double tol = 1e-6;
  private @Nullable IntToDoubleFunction l1;
  private @Nullable IntToDoubleFunction l2;
  private @Nullable IntToDoubleFunction lower;
  private @Nullable IntToDoubleFunction upper;
  private @Nullable Consumer<double[]> guess;
  private Listener listener = (iteration, objective, point) -> {};

  /** Starts with 100 iterations, a tolerance of 1e-6, and neither penalties nor bounds. */
  public Lbfgs() {}

  /** The most iterations. Each evaluates the objective once, or a few times. */
  public Lbfgs maxIter(int count) {
    if (count < 0) {
      throw new IllegalArgumentException("maxIter must be at least 0, but is " + count + ".");
    }
    maxIter = count;
    return this;
  }

  /** The tolerance for convergence. */
  public Lbfgs tol(double tolerance) {
    if (!(tolerance >= 0)) {
      throw new IllegalArgumentException("tol must be at least 0, but is " + tolerance + ".");
    }
    tol = tolerance;
    return this;
  }

  /** Adds {@code weight(i) * |x[i]|} for each variable. */
  public Lbfgs l1(IntToDoubleFunction weight) {
    l1 = requireNonNull(weight, "weight");
    return this;
  }

  /** Adds {@code weight(i) * x[i] * x[i] / 2} for each variable. */
  public Lbfgs l2(IntToDoubleFunction weight) {
    l2 = requireNonNull(weight, "weight");
    return this;
  }

  /** Keeps each variable between two bounds, which may be infinite. */
  public Lbfgs bounds(IntToDoubleFunction least, IntToDoubleFunction most) {
    lower = requireNonNull(least, "least");
    upper = requireNonNull(most, "most");
    return this;
  }

  /** Calls the listener at the start and after each iteration. */
  public Lbfgs onIteration(Listener chosen) {
    listener = requireNonNull(chosen, "listener");
    return this;
  }

  /** For a narrow problem: multiplies a vector by a guess at the inverse Hessian, in place. */
  void precondition(Consumer<double[]> multiply) {
    guess = multiply;
  }

  /** A collective. Every rank passes the same start, and gets the same result. */
  public Minimum minimize(Communicator comm, double[] start, Objective objective) {
    return resume(comm, new Minimum(start, new double[0]), objective);
  }

  /** Goes on from where an earlier run was, and continues its count and its history. */
  Minimum resume(Communicator comm, Minimum earlier, Objective objective) {
    ParameterShard slice = new ParameterShard(comm, earlier.point().length);
    Descent descent =
        new Descent(
            slice,
            new Terms(slice, l1, l2, lower, upper),
            new LbfgsHistory(slice, earlier.point().length, guess),
            objective,
            earlier.point());
    if (!Double.isFinite(descent.value()) || !Double.isFinite(descent.steepness())) {
      throw new InvalidInputException(
          "The objective and its gradient must be finite at the start, but are %s and %s long."
              .formatted(descent.value(), descent.steepness()));
    }
    double[] history = earlier.objectiveHistory().clone();
    int length = Math.max(0, history.length - 1);
    do {
      history = length < history.length ? history : Arrays.copyOf(history, 2 * length + 16);
      history[length] = descent.value();
      listener.iterated(length++, descent.value(), slice.point());
    } while (length <= maxIter && !hasConverged(descent, history, length) && descent.step());
    return new Minimum(slice.point(), Arrays.copyOf(history, length));
  }

  private boolean hasConverged(Descent descent, double[] history, int length) {
    double value = descent.value();
    double flat = FLAT * Math.min(1, Math.abs(history[0]));
    return descent.steepness() <= Math.max(tol * Math.abs(value), flat)
        || (length > PATIENCE && history[length - PATIENCE] - value <= tol * Math.abs(history[0]));
  }
}
