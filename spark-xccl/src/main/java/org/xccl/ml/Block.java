package org.xccl.ml;

/**
 * Rows that are stored together, in any encoding. It is the unit of work of a {@link BlockPass}.
 */
interface Block {
  int rows();
}
