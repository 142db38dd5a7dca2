package org.xccl.job.result;

/** What is wrong with a vector. A caller that knows where the vector lies adds that. */
final class BadRowException extends RuntimeException {
  private static final long serialVersionUID = 1;

  BadRowException(String fault) {
    super(fault);
  }

  IllegalArgumentException at(long row, int partition) {
    return new IllegalArgumentException(
        "The vector in row " + row + " of partition " + partition + " " + getMessage() + ".");
  }
}
