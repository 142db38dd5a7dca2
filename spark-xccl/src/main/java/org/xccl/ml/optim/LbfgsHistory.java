package org.xccl.ml.optim;

import org.xccl.ml.compute.VectorOps;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The latest steps and their changes of gradient, from which L-BFGS infers the inverse Hessian. */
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

  /** Multiplies by a first guess at the inverse Hessian; without one, the identity serves. */
  private final @Nullable Consumer<double[]> preconditioner;

  private final double[] preconditioned;

  /** The first {@code used} count, oldest first. The others only save allocating. */
  private final List<Pair> pairs = new ArrayList<>();

  private int used;

  /** More pairs save passes over the data, and cost little while there are few variables. */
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

  /** The pair to fill before {@link #keepNext}. */
  Pair next() {
    if (used == capacity) {
      pairs.add(pairs.remove(0));
      used--;
    } else if (used == pairs.size()) {
      pairs.add(new Pair(shard.length));
    }
    return pairs.get(used);
  }

  /** A collective. A pair that shows no upward curve is dropped, as it would point uphill. */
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

  /** A collective: multiplies by the inverse Hessian, in place. */
  void apply(double[] vector) {
    for (int i = used - 1; i >= 0; i--) {
      Pair pair = pairs.get(i);
      pair.alpha = shard.dot(pair.step, vector) / pair.curvature;
      VectorOps.addTo(vector, -pair.alpha, pair.gradientChange);
    }
    if (preconditioner != null) {
      preconditioner.accept(vector);
    }
    if (used > 0) {
      VectorOps.scale(vector, pairs.get(used - 1).scale);
    }
    for (int i = 0; i < used; i++) {
      Pair pair = pairs.get(i);
      VectorOps.addTo(
          vector, pair.alpha - shard.dot(pair.gradientChange, vector) / pair.curvature, pair.step);
    }
  }
}
