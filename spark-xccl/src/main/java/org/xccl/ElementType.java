package org.xccl;

/** What a buffer holds. Every type can be moved; {@link #supports} says how it can be reduced. */
public enum ElementType {
  BOOL(1),
  UINT8(1),
  UINT16(2),
  UINT32(4),
  UINT64(8),
  INT8(1),
  INT16(2),
  INT32(4),
  INT64(8),
  FLOAT16(2),
  FLOAT32(4),
  FLOAT64(8),
  BFLOAT16(2),
  /** Two {@code FLOAT32}: the real part, then the imaginary. */
  COMPLEX64(8),
  /** Two {@code FLOAT64}: the real part, then the imaginary. */
  COMPLEX128(16);

  private final int bytes;

  ElementType(int bytes) {
    this.bytes = bytes;
  }

  /** The size of one element. */
  public int bytes() {
    return bytes;
  }

  /** Whether {@code op} has a meaning for this type. */
  public boolean supports(ReduceOp op) {
    return switch (this) {
      case BOOL -> op == ReduceOp.MIN || op == ReduceOp.MAX;
      case COMPLEX64, COMPLEX128 -> op == ReduceOp.SUM || op == ReduceOp.AVG;
      case FLOAT16, FLOAT32, FLOAT64, BFLOAT16 -> true;
      case UINT8, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64 -> op != ReduceOp.AVG;
    };
  }
}
