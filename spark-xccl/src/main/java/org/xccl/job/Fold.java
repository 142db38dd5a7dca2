package org.xccl.job;

import java.io.Serializable;
import java.util.Iterator;
import org.xccl.ReduceOp;

/** How rows become one vector. */
interface Fold<T> extends Serializable {
  /** How partial results combine. */
  ReduceOp op();

  /** The result over no rows, or an error. */
  double[] ofNothing();

  /** Folds one partition's rows into {@code partial}. */
  void add(Partial partial, int partition, Iterator<T> rows) throws Exception;
}
