package org.xccl.job.result;

import java.io.Serializable;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import org.xccl.ReduceOp;
import org.xccl.job.XcclJobException;

/** The aggregator of {@code SparkXccl.allReduce}, in which each row is a vector. */
public record VectorAggregator<T>(ReduceOp op, Adder<T> adder) implements Aggregator<T> {
  /** Adds a row's vector to a partial result. */
  interface Adder<T> extends Serializable {
    void add(PartialAggregate partial, T row, int partition);
  }

  /**
   * The lambda is here and not in {@code SparkXccl}, because deserializing one reflects on its
   * class, and that class needs Spark SQL.
   */
  public static VectorAggregator<double[]> ofArrays(ReduceOp op) {
    return new VectorAggregator<>(
        op, (partial, vector, partition) -> partial.add(present(vector), 1, partition));
  }

  @Override
  public double[] ofNothing() {
    throw new XcclJobException(
        "There are no rows to reduce, so the result has neither a length nor a value.", null);
  }

  @Override
  public void add(PartialAggregate partial, int partition, Iterator<T> rows) {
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
