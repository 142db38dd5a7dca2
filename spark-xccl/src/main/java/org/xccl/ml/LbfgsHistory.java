package org.xccl.ml;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The latest steps and their changes of gradient, from which L-BFGS infers the inverse Hessian. */
final class LbfgsHistory {
  /** A step, and the change in the gradient along it. */
  static final class Pair {
    final double[] step;
    final double[] change;
    private double product;
    private double scale;
    private double weight;

    private Pair(int length) {
      step = new double[length];
      change = new double[length];
    }
  }

  private final ParameterShard slice;
  private final int capacity;

  /** Multiplies by a first guess at the inverse Hessian; without one, the identity serves. */
  private final @Nullable Consumer<double[]> guess;

  private final double[] guessed;

  /** The first {@code used} count, oldest first. The others only save allocating. */
  private final List<Pair> pairs = new ArrayList<>();

  private int used;

  /** More pairs save passes over the data, and cost little while there are few variables. */
  LbfgsHistory(ParameterShard slice, int variables, @Nullable Consumer<double[]> guess) {
    this.guess = guess;
    guessed = new double[guess == null ? 0 : slice.length];
    this.slice = slice;
    capacity = Math.max(10, Math.min(50, (1 << 19) / Math.max(1, variables)));
  }

  boolean isEmpty() {
    return used == 0;
  }

  void forget() {
    used = 0;
  }

  /** The pair to fill before {@link #keepNext}. */
  Pair next() {
    if (used == capacity) {
      pairs.add(pairs.remove(0));
      used--;
    } else if (used == pairs.size()) {
      pairs.add(new Pair(slice.length));
    }
    return pairs.get(used);
  }

  /** A collective. A pair that shows no upward curve is dropped, as it would point uphill. */
  void keepNext() {
    Pair pair = pairs.get(used);
    pair.product = slice.dot(pair.step, pair.change);
    if (guess != null) {
      System.arraycopy(pair.change, 0, guessed, 0, guessed.length);
      guess.accept(guessed);
    }
    pair.scale = pair.product / slice.dot(pair.change, guess == null ? pair.change : guessed);
    if (pair.scale > 0 && Double.isFinite(pair.scale)) {
      used++;
    }
  }

  /** A collective: multiplies by the inverse Hessian, in place. */
  void apply(double[] vector) {
    for (int i = used - 1; i >= 0; i--) {
      Pair pair = pairs.get(i);
      pair.weight = slice.dot(pair.step, vector) / pair.product;
      VectorOps.addTo(vector, -pair.weight, pair.change);
    }
    if (guess != null) {
      guess.accept(vector);
    }
    if (used > 0) {
      VectorOps.scale(vector, pairs.get(used - 1).scale);
    }
    for (int i = 0; i < used; i++) {
      Pair pair = pairs.get(i);
      VectorOps.addTo(
          vector, pair.weight - slice.dot(pair.change, vector) / pair.product, pair.step);
    }
  }
}
