package org.xccl.ml.optim;

import java.util.Arrays;
import org.xccl.ml.Objective;

/**
 * Takes the steps of L-BFGS, one at a time: it chooses a direction, searches along it, and updates
 * the history. With L1 penalties this is OWL-QN, and with bounds it is a projected method. All
 * ranks must construct it and call its methods together.
 */
final class LbfgsIteration {
  private final ParameterShard shard;
  private final ActiveSet activeSet;
  private final Objective objective;
  private final LbfgsHistory history;
  private final WolfeLineSearch lineSearch;
  private final double[] direction;

  /** The {@link ActiveSet#slope} of each variable at the current point. */
  private final double[] slopes;

  private Iterate current;
  private Iterate trial;

  LbfgsIteration(
      ParameterShard shard,
      ActiveSet activeSet,
      LbfgsHistory history,
      Objective objective,
      double[] start) {
    this.shard = shard;
    this.activeSet = activeSet;
    this.objective = objective;
    this.history = history;
    direction = new double[shard.length];
    slopes = new double[shard.length];
    trial = new Iterate(new double[shard.length]);
    current = new Iterate(Arrays.copyOfRange(start, shard.first, shard.first + shard.length));
    lineSearch = new WolfeLineSearch(shard, activeSet, this::evaluate);
    activeSet.box().clamp(current.point, 0, shard.length);
    evaluate(current);
    shard.forEach(this::findSlopes);
  }

  double value() {
    return current.value;
  }

  double gradientNorm() {
    return Math.sqrt(shard.dot(slopes, slopes));
  }

  /**
   * Moves to a lower point, or returns false if none can be found. Either way, {@link
   * ParameterShard#point} is then the best point so far.
   */
  boolean step() {
    while (!search()) {
      if (history.isEmpty()) {
        shard.gather(current.point);
        return false;
      }
      history.clear();
    }
    updateHistory();
    Iterate old = current;
    current = trial;
    trial = old;
    shard.forEach(this::findSlopes);
    return true;
  }

  private void evaluate(Iterate at) {
    double loss = shard.evaluate(objective, at.point, at.gradient);
    at.value =
        loss
            + shard.sum(
                (from, to) -> activeSet.regularizer().penalise(at.point, at.gradient, from, to));
  }

  private void findSlopes(int from, int to) {
    if (activeSet.isAlwaysEmpty()) {
      System.arraycopy(current.gradient, from, slopes, from, to - from);
      return;
    }
    for (int i = from; i < to; i++) {
      slopes[i] = activeSet.slope(i, current.point[i], current.gradient[i]);
    }
  }

  private boolean search() {
    findDirection();
    return lineSearch.search(current, slopes, direction, !history.isEmpty(), trial);
  }

  private void findDirection() {
    shard.forEach((from, to) -> {
      for (int i = from; i < to; i++) {
        direction[i] = -slopes[i];
      }
    });
    history.apply(direction);
    if (activeSet.isAlwaysEmpty()) {
      return;
    }
    // A variable may leave the active set only downhill.
    shard.forEach((from, to) -> {
      for (int i = from; i < to; i++) {
        if (direction[i] * slopes[i] >= 0 && activeSet.contains(i, current.point[i])) {
          direction[i] = 0;
        }
      }
    });
  }

  private void updateHistory() {
    LbfgsHistory.Pair pair = history.next();
    shard.forEach((from, to) -> fill(pair, from, to));
    history.keepNext();
  }

  private void fill(LbfgsHistory.Pair pair, int from, int to) {
    for (int i = from; i < to; i++) {
      pair.step[i] = trial.point[i] - current.point[i];
      pair.gradientChange[i] = trial.gradient[i] - current.gradient[i];
    }
    if (!activeSet.isAlwaysEmpty()) {
      // Without the variables that stayed in the active set, the pair describes the curvature
      // among the free variables alone.
      for (int i = from; i < to; i++) {
        if (pair.step[i] == 0 && activeSet.contains(i, current.point[i])) {
          pair.gradientChange[i] = 0;
        }
      }
    }
  }
}
