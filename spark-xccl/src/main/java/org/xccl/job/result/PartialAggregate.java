package org.xccl.job.result;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.xccl.ReduceOp;

/** The reduction of some rows. */
final class PartialAggregate {
  private final ReduceOp op;
  private double @Nullable [] values;
  private long rows;

  /** The partition that gave the values their length. */
  private int firstPartition;

  /**
   * The elements that every sparse vector so far has stored; null before the first. The others have
   * been combined with a zero, and under no operation does a second zero change anything.
   */
  private int @Nullable [] withoutZero;

  PartialAggregate(ReduceOp op) {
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
    checkLength(vector.length, into);
    if (op == ReduceOp.SUM || op == ReduceOp.AVG) {
      for (int i = 0; i < into.length; i++) {
        into[i] += vector[i];
      }
    } else {
      Arrays.setAll(into, i -> combine(into[i], vector[i]));
    }
  }

  /**
   * Folds in one sparse vector, in time proportional to its stored elements. Indices must ascend.
   */
  void addSparse(int length, int[] indices, double[] elements, int partition) {
    double[] into = values;
    rows++;
    if (into == null) {
      into = new double[length];
      for (int i = 0; i < indices.length; i++) {
        into[indices[i]] = elements[i];
      }
      values = into;
      firstPartition = partition;
      withoutZero = indices;
      return;
    }
    checkLength(length, into);
    for (int i = 0; i < indices.length; i++) {
      into[indices[i]] = combine(into[indices[i]], elements[i]);
    }
    int[] waiting = withoutZero != null ? withoutZero : IntStream.range(0, length).toArray();
    int[] stillWaiting = new int[Math.min(waiting.length, indices.length)];
    int count = 0;
    for (int index : waiting) {
      if (Arrays.binarySearch(indices, index) >= 0) {
        stillWaiting[count++] = index;
      } else {
        into[index] = combine(into[index], 0);
      }
    }
    withoutZero = Arrays.copyOf(stillWaiting, count);
  }

  private void checkLength(int length, double[] into) {
    if (length != into.length) {
      throw new BadRowException(
          "has "
              + length
              + " elements, but the first in partition "
              + firstPartition
              + " has "
              + into.length);
    }
  }

  private double combine(double a, double b) {
    return switch (op) {
      case SUM, AVG -> a + b;
      case PRODUCT -> a * b;
      case MAX -> ignoringNaN(a, b, Math.max(a, b));
      case MIN -> ignoringNaN(a, b, Math.min(a, b));
    };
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
