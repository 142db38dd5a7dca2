package org.xccl.ml.optim;

import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.ml.Objective;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.data.InvalidInputException;

/**
 * Runs L-BFGS on all ranks until it converges. The public class {@code Lbfgs} is a front for this
 * one: it checks the settings, and documents them and the rules for stopping.
 */
public final class LbfgsOptimizer {
  /** The optimiser stops once this many iterations together have gained too little. */
  private static final int PATIENCE = 20;

  /**
   * A gradient with at most this norm counts as 0. If the first objective is smaller than 1, the
   * threshold shrinks in proportion.
   */
  private static final double ZERO_GRADIENT = 1e-8;

  /** Is called on every rank, at the start and after each iteration. */
  public interface Listener {
    /** Iteration 0 is the start. The point must not be changed or kept. */
    void iterated(int iteration, double objective, double[] point);
  }

  private final ThreadTeam threads;
  private int maxIter;
  private double tol;
  private @Nullable IntToDoubleFunction l1;
  private @Nullable IntToDoubleFunction l2;
  private @Nullable IntToDoubleFunction lower;
  private @Nullable IntToDoubleFunction upper;
  private @Nullable Consumer<double[]> preconditioner;
  private Listener listener = (iteration, objective, point) -> {};

  /** The threads share the work on long vectors. Only the caller's calls the objective. */
  public LbfgsOptimizer(int maxIter, double tol, ThreadTeam threads) {
    this.threads = threads;
    this.maxIter = maxIter;
    this.tol = tol;
  }

  public void maxIter(int count) {
    maxIter = count;
  }

  public void tol(double tolerance) {
    tol = tolerance;
  }

  public void l1(IntToDoubleFunction weight) {
    l1 = weight;
  }

  public void l2(IntToDoubleFunction weight) {
    l2 = weight;
  }

  public void bounds(IntToDoubleFunction least, IntToDoubleFunction most) {
    lower = least;
    upper = most;
  }

  public void onIteration(Listener chosen) {
    listener = chosen;
  }

  /**
   * Sets a function that multiplies a vector, in place, by an estimate of the inverse Hessian. It
   * needs whole vectors, so the problem must be too small to be sharded.
   */
  public void precondition(Consumer<double[]> multiply) {
    preconditioner = multiply;
  }

  /** A collective: goes on from a state, and continues its iteration count and its history. */
  public OptimizerResult minimize(Communicator comm, OptimizerResult from, Objective objective) {
    ParameterShard shard = new ParameterShard(comm, threads, from.point().length);
    BoxConstraints box = new BoxConstraints(shard, lower, upper);
    LbfgsIteration iteration =
        new LbfgsIteration(
            shard,
            new ActiveSet(new Regularizer(shard, l1, l2), box),
            new LbfgsHistory(shard, from.point().length, preconditioner),
            objective,
            from.point());
    if (!Double.isFinite(iteration.value()) || !Double.isFinite(iteration.gradientNorm())) {
      throw new InvalidInputException(
          "The objective and its gradient must be finite at the start, but are %s and %s long."
              .formatted(iteration.value(), iteration.gradientNorm()));
    }
    double[] values = from.objectiveHistory().clone();
    int length = Math.max(0, values.length - 1);
    do {
      values = length < values.length ? values : Arrays.copyOf(values, 2 * length + 16);
      values[length] = iteration.value();
      listener.iterated(length++, iteration.value(), shard.point());
    } while (length <= maxIter && !hasConverged(iteration, values, length) && iteration.step());
    return new OptimizerResult(shard.point(), Arrays.copyOf(values, length));
  }

  private boolean hasConverged(LbfgsIteration iteration, double[] values, int length) {
    double value = iteration.value();
    double zero = ZERO_GRADIENT * Math.min(1, Math.abs(values[0]));
    return iteration.gradientNorm() <= Math.max(tol * Math.abs(value), zero)
        || (length > PATIENCE && values[length - PATIENCE] - value <= tol * Math.abs(values[0]));
  }
}
