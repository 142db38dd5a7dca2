package org.xccl.ml.optim;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.xccl.ml.compute.ThreadTeam.RangeAction;
import org.xccl.ml.compute.VectorOps;

/**
 * The latest steps and the changes in the gradient along them, from which L-BFGS estimates the
 * inverse Hessian.
 */
final class LbfgsHistory {
  /** A step, and the change in the gradient along it. */
  static final class Pair {
    final double[] step;
    final double[] gradientChange;
    private double curvature;
    private double scale;
    private double alpha;

    private Pair(int length) {
      step = new double[length];
      gradientChange = new double[length];
    }
  }

  private final ParameterShard shard;
  private final int capacity;

  /**
   * Multiplies by an initial estimate of the inverse Hessian. If it is null, that estimate is the
   * identity.
   */
  private final @Nullable Consumer<double[]> preconditioner;

  private final double[] preconditioned;

  /**
   * The first {@code used} pairs are the history, oldest first. The others are kept so that their
   * arrays can be reused.
   */
  private final List<Pair> pairs = new ArrayList<>();

  private int used;

  /**
   * Keeps from 10 to 50 pairs. More pairs save passes over the data, and cost little while there
   * are few variables.
   */
  LbfgsHistory(ParameterShard shard, int variables, @Nullable Consumer<double[]> preconditioner) {
    this.preconditioner = preconditioner;
    preconditioned = new double[preconditioner == null ? 0 : shard.length];
    this.shard = shard;
    capacity = Math.max(10, Math.min(50, (1 << 19) / Math.max(1, variables)));
  }

  boolean isEmpty() {
    return used == 0;
  }

  void clear() {
    used = 0;
  }

  /**
   * Returns the pair that the caller should fill before it calls {@link #keepNext}. If the history
   * is full, the oldest pair is dropped.
   */
  Pair next() {
    if (used == capacity) {
      pairs.add(pairs.remove(0));
      used--;
    } else if (used == pairs.size()) {
      pairs.add(new Pair(shard.length));
    }
    return pairs.get(used);
  }

  /**
   * A collective: adds the pair from {@link #next} to the history, unless its curvature is not
   * positive. Such a pair could turn the search direction uphill.
   */
  void keepNext() {
    Pair pair = pairs.get(used);
    pair.curvature = shard.dot(pair.step, pair.gradientChange);
    if (preconditioner != null) {
      System.arraycopy(pair.gradientChange, 0, preconditioned, 0, preconditioned.length);
      preconditioner.accept(preconditioned);
    }
    pair.scale =
        pair.curvature
            / shard.dot(
                pair.gradientChange, preconditioner == null ? pair.gradientChange : preconditioned);
    if (pair.scale > 0 && Double.isFinite(pair.scale)) {
      used++;
    }
  }

  /**
   * A collective: multiplies a vector by the estimated inverse Hessian, in place, by the two-loop
   * recursion.
   */
  void apply(double[] vector) {
    RangeAction update = (from, to) -> {};
    for (int i = used - 1; i >= 0; i--) {
      Pair pair = pairs.get(i);
      pair.alpha = dotAfter(update, pair.step, vector) / pair.curvature;
      update = (from, to) -> VectorOps.addTo(vector, -pair.alpha, pair.gradientChange, from, to);
    }
    shard.forEach(update);
    if (preconditioner != null) {
      preconditioner.accept(vector);
    }
    double scale = used > 0 ? pairs.get(used - 1).scale : 1;
    update = (from, to) -> VectorOps.scale(vector, scale, from, to);
    for (int i = 0; i < used; i++) {
      Pair pair = pairs.get(i);
      double factor = pair.alpha - dotAfter(update, pair.gradientChange, vector) / pair.curvature;
      update = (from, to) -> VectorOps.addTo(vector, factor, pair.step, from, to);
    }
    shard.forEach(update);
  }

  /**
   * A collective: updates the vector, and returns its dot product with another. Each segment is
   * multiplied while its update has left it in the cache.
   */
  private double dotAfter(RangeAction update, double[] other, double[] vector) {
    return shard.sum((from, to) -> {
      update.run(from, to);
      return VectorOps.dot(other, from, vector, from, to - from);
    });
  }
}
