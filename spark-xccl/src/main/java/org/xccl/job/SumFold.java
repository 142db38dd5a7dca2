package org.xccl.job;

import java.io.Serializable;
import java.util.Iterator;
import org.xccl.ReduceOp;

/** The fold of {@link XcclJob#aggregate}. */
record SumFold<T>(int length, Adder<T> adder) implements Fold<T> {
  /** Adds one row into the sums. */
  interface Adder<T> extends Serializable {
    void add(double[] sums, T row) throws Exception;
  }

  @Override
  public ReduceOp op() {
    return ReduceOp.SUM;
  }

  @Override
  public double[] ofNothing() {
    return new double[length];
  }

  @Override
  public void add(Partial partial, int partition, Iterator<T> rows) throws Exception {
    while (rows.hasNext()) {
      adder.add(partial.sums(length), rows.next());
    }
  }
}
