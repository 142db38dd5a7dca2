package org.xccl;

/** How a reduction combines the ranks' elements. {@link ElementType#supports} says which apply. */
public enum ReduceOp {
  /** Integers wrap. */
  SUM,
  /** The sum over the rank count. Not for integers. */
  AVG,
  /** Ignores NaN, unless every rank has it. */
  MAX,
  /** Ignores NaN, unless every rank has it. */
  MIN,
  /** Integers wrap. */
  PRODUCT
}
