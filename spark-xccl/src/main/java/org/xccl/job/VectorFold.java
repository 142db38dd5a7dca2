package org.xccl.job;

import java.io.Serializable;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import org.xccl.ReduceOp;

/** The fold of {@link SparkXccl#allReduce}, in which each row is a vector. */
record VectorFold<T>(ReduceOp op, Adder<T> adder) implements Fold<T> {
  /** Adds a row's vector to a partial result. */
  interface Adder<T> extends Serializable {
    void add(Partial partial, T row, int partition);
  }

  /** What is wrong with a vector, for a caller that knows where it is. */
  static final class BadRow extends RuntimeException {
    private static final long serialVersionUID = 1;

    BadRow(String fault) {
      super(fault);
    }

    IllegalArgumentException at(String place) {
      return new IllegalArgumentException("The vector in " + place + " " + getMessage() + ".");
    }
  }

  /**
   * Not in {@link SparkXccl}: a lambda is deserialized by reflecting on its class, and that needs
   * SQL.
   */
  static VectorFold<double[]> ofArrays(ReduceOp op) {
    return new VectorFold<>(
        op, (partial, vector, partition) -> partial.add(present(vector), 1, partition));
  }

  @Override
  public double[] ofNothing() {
    throw new XcclJobException(
        "There are no rows to reduce, so the result has neither a length nor a value.");
  }

  @Override
  public void add(Partial partial, int partition, Iterator<T> rows) {
    for (long row = 0; rows.hasNext(); row++) {
      try {
        adder.add(partial, rows.next(), partition);
      } catch (BadRow e) {
        throw e.at(place(row, partition));
      }
    }
  }

  static <V> V present(@Nullable V vector) {
    if (vector == null) {
      throw new BadRow("is null");
    }
    return vector;
  }

  static String place(long row, int partition) {
    return "row " + row + " of partition " + partition;
  }
}
