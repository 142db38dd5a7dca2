package org.xccl.ml;

import java.util.Arrays;

/**
 * L-BFGS between the walls of {@link Terms}, one step at a time. With L1 penalties it is OWL-QN,
 * and with bounds a projected method. Every method is a collective.
 *
 * <p>The line search asks for the weak Wolfe conditions, which, unlike the strong ones, a loss with
 * kinks such as the hinge can meet.
 */
final class Descent {
  private static final double ENOUGH_DECREASE = 1e-4;
  private static final double ENOUGH_FLATTENING = 0.9;
  private static final int TRIALS = 40;

  private final ParameterShard slice;
  private final Terms terms;
  private final Objective objective;
  private final LbfgsHistory curvature;
  private final double[] direction;

  /** Of the whole objective at {@code here}; see {@link Terms#slope}. */
  private final double[] slopes;

  private Place here;
  private Place trial;

  private static final class Place {
    final double[] point;
    final double[] gradient;
    double value;

    Place(double[] point) {
      this.point = point;
      gradient = new double[point.length];
    }
  }

  Descent(
      ParameterShard slice,
      Terms terms,
      LbfgsHistory curvature,
      Objective objective,
      double[] start) {
    this.slice = slice;
    this.terms = terms;
    this.objective = objective;
    this.curvature = curvature;
    direction = new double[slice.length];
    slopes = new double[slice.length];
    trial = new Place(new double[slice.length]);
    here = new Place(Arrays.copyOfRange(start, slice.first, slice.first + slice.length));
    terms.clamp(here.point);
    evaluate(here);
    findSlopes();
  }

  double value() {
    return here.value;
  }

  double steepness() {
    return Math.sqrt(slice.dot(slopes, slopes));
  }

  /** Returns false if no lower point can be found. Either way the slice then has the best one. */
  boolean step() {
    while (!search()) {
      if (curvature.isEmpty()) {
        slice.gather(here.point);
        return false;
      }
      curvature.forget();
    }
    remember();
    Place old = here;
    here = trial;
    trial = old;
    findSlopes();
    return true;
  }

  private void evaluate(Place place) {
    double loss = slice.evaluate(objective, place.point, place.gradient);
    place.value = loss + slice.sum(terms.penalise(place.point, place.gradient));
  }

  private void findSlopes() {
    if (!terms.hasWalls()) {
      System.arraycopy(here.gradient, 0, slopes, 0, slopes.length);
      return;
    }
    for (int i = 0; i < slopes.length; i++) {
      slopes[i] = terms.slope(i, here.point[i], here.gradient[i]);
    }
  }

  private void findDirection() {
    for (int i = 0; i < direction.length; i++) {
      direction[i] = -slopes[i];
    }
    curvature.apply(direction);
    for (int i = 0; terms.hasWalls() && i < direction.length; i++) {
      if (direction[i] * slopes[i] >= 0 && terms.isAtWall(i, here.point[i])) {
        direction[i] = 0;
      }
    }
  }

  /** Leaves a lower place in {@code trial}, evaluated last, if it finds one. */
  private boolean search() {
    findDirection();
    double slope = slice.dot(slopes, direction);
    double size = curvature.isEmpty() ? 1 / Math.sqrt(-slope) : 1;
    double tooShort = 0;
    double tooLong = Double.POSITIVE_INFINITY;
    for (int i = 0; i < TRIALS && -slope * size > Math.ulp(here.value); i++) {
      tryStep(size);
      double expected = terms.hasWalls() ? alongStep(slopes) : slope * size;
      double rise = trial.value - here.value;
      if (!(rise < 0 && rise <= ENOUGH_DECREASE * expected)) {
        tooLong = size;
        // The lowest point of the parabola through what is known.
        double share = Double.isFinite(rise) && rise > expected ? expected / (expected - rise) : 0;
        size =
            tooShort > 0 ? (tooShort + size) / 2 : size * Math.max(0.1, Math.min(0.5, share / 2));
      } else if (alongStep(trial.gradient) - alongStep(here.gradient)
              >= (ENOUGH_FLATTENING - 1) * expected
          || expected > 0.5 * slope * size) { // walls took most of this step, and would of a longer
        return true;
      } else {
        tooShort = size;
        size = Double.isFinite(tooLong) ? (size + tooLong) / 2 : 4 * size;
      }
    }
    if (tooShort > 0) {
      tryStep(tooShort);
    }
    return tooShort > 0;
  }

  private void tryStep(double size) {
    terms.move(here.point, size, direction, trial.point);
    evaluate(trial);
  }

  private double alongStep(double[] gradient) {
    double sum = 0;
    for (int i = 0; i < gradient.length; i++) {
      sum += gradient[i] * (trial.point[i] - here.point[i]);
    }
    return slice.sum(sum);
  }

  private void remember() {
    LbfgsHistory.Pair pair = curvature.next();
    for (int i = 0; i < slopes.length; i++) {
      pair.step[i] = trial.point[i] - here.point[i];
      pair.change[i] = trial.gradient[i] - here.gradient[i];
    }
    // Leaving out the variables that rest at a wall gives the curvature of the others alone.
    for (int i = 0; terms.hasWalls() && i < slopes.length; i++) {
      if (pair.step[i] == 0 && terms.isAtWall(i, here.point[i])) {
        pair.change[i] = 0;
      }
    }
    curvature.keepNext();
  }
}
