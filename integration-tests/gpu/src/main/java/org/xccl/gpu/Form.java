package org.xccl.gpu;

/** The ways in which the benchmark makes a float32 all-reduce, out of place. */
enum Form {
  /** Device buffers, with all calls put on a stream and one wait at the end. */
  QUEUED,
  /** Device buffers, with each call complete before the next. */
  WAITED,
  /** Java arrays. The C peer only copies as many bytes of pinned memory to the device and back. */
  HOST
}
