package org.xccl.job;

import java.io.Serializable;

/**
 * Adds one row into running sums.
 *
 * @param <T> the type of a row
 */
@FunctionalInterface
public interface RowAdder<T> extends Serializable {
  /** There are many {@code sums} arrays, which start as zeros and are added together in the end. */
  void add(double[] sums, T row) throws Exception;
}
