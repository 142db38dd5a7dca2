package org.xccl.job.result;

import java.io.Serializable;
import java.util.Iterator;
import org.xccl.ReduceOp;

/** The aggregator of {@code XcclJob.aggregate}. */
public record SumAggregator<T>(int length, Adder<T> adder) implements Aggregator<T> {
  /** Adds one row into the sums. */
  public interface Adder<T> extends Serializable {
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
  public void add(PartialAggregate partial, int partition, Iterator<T> rows) throws Exception {
    while (rows.hasNext()) {
      adder.add(partial.sums(length), rows.next());
    }
  }
}
