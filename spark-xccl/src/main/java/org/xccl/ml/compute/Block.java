package org.xccl.ml.compute;

/**
 * Rows that are stored together, in any encoding. It is the unit of work of a {@link BlockPass}.
 */
public interface Block {
  int rows();

  /** About how many numbers it holds, which measures both its memory and the work of reading it. */
  long size();
}
