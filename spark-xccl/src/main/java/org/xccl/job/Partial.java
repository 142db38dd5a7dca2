package org.xccl.job;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.xccl.ReduceOp;

/** The reduction of some rows. */
final class Partial {
  private final ReduceOp op;
  private double @Nullable [] values;
  private long rows;

  /** The partition that gave the values their length. */
  private int firstPartition;

  Partial(ReduceOp op) {
    this.op = op;
  }

  /** The values so far, made of zeros if there are none. */
  double[] sums(int length) {
    if (values == null) {
      values = new double[length];
    }
    return values;
  }

  /** Folds in a vector, itself the reduction of {@code count} rows, and leaves it as it was. */
  void add(double[] vector, long count, int partition) {
    double[] into = values;
    rows += count;
    if (into == null) {
      values = vector.clone();
      firstPartition = partition;
      return;
    }
    if (vector.length != into.length) {
      throw new VectorFold.BadRow(
          "has "
              + vector.length
              + " elements, but the first in partition "
              + firstPartition
              + " has "
              + into.length);
    }
    switch (op) {
      case SUM, AVG -> {
        for (int i = 0; i < into.length; i++) {
          into[i] += vector[i];
        }
      }
      case PRODUCT -> Arrays.setAll(into, i -> into[i] * vector[i]);
      case MAX ->
          Arrays.setAll(into, i -> ignoringNaN(into[i], vector[i], Math.max(into[i], vector[i])));
      case MIN ->
          Arrays.setAll(into, i -> ignoringNaN(into[i], vector[i], Math.min(into[i], vector[i])));
    }
  }

  private static double ignoringNaN(double a, double b, double extreme) {
    return Double.isNaN(a) ? b : Double.isNaN(b) ? a : extreme;
  }

  double @Nullable [] values() {
    return values;
  }

  long rows() {
    return rows;
  }

  int firstPartition() {
    return firstPartition;
  }
}
