package org.xccl.job.result;

import java.io.Serializable;
import java.util.Iterator;
import org.xccl.ReduceOp;

/** How rows become one vector. */
public interface Aggregator<T> extends Serializable {
  /** How partial results combine. */
  ReduceOp op();

  /** The result over no rows, or an error. */
  double[] ofNothing();

  /** Folds one partition's rows into {@code partial}. */
  void add(PartialAggregate partial, int partition, Iterator<T> rows) throws Exception;
}
