package org.xccl.ml.compute;

import java.util.Arrays;

/** Sums that keep their rounding errors, and so have about twice the digits of a double. */
public final class CompensatedSums {
  private final double[] sums;
  private final double[] errors;

  public CompensatedSums(int count) {
    sums = new double[count];
    errors = new double[count];
  }

  /** Adds a value, and records the rounding error of doing so by Knuth's two-sum algorithm. */
  public void add(int index, double value) {
    double sum = sums[index] + value;
    double taken = sum - sums[index];
    errors[index] += (sums[index] - (sum - taken)) + (value - taken);
    sums[index] = sum;
  }

  public void clear() {
    Arrays.fill(sums, 0);
    Arrays.fill(errors, 0);
  }

  /** One of these sums less one of the other's, with both rounding errors taken into account. */
  public double minus(int index, CompensatedSums other, int otherIndex) {
    return (sums[index] - other.sums[otherIndex]) + (errors[index] - other.errors[otherIndex]);
  }
}
