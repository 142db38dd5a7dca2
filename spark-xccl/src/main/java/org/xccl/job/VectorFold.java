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

  /**
   * The lambda is here and not in {@code SparkXccl}, because deserializing one reflects on its
   * class, and that class needs Spark SQL.
   */
  static VectorFold<double[]> ofArrays(ReduceOp op) {
    return new VectorFold<>(
        op, (partial, vector, partition) -> partial.add(present(vector), 1, partition));
  }

  @Override
  public double[] ofNothing() {
    throw new XcclJobException(
        "There are no rows to reduce, so the result has neither a length nor a value.", null);
  }

  @Override
  public void add(Partial partial, int partition, Iterator<T> rows) {
    for (long row = 0; rows.hasNext(); row++) {
      try {
        adder.add(partial, rows.next(), partition);
      } catch (BadRowException e) {
        throw e.at(row, partition);
      }
    }
  }

  static <V> V present(@Nullable V vector) {
    if (vector == null) {
      throw new BadRowException("is null");
    }
    return vector;
  }
}
