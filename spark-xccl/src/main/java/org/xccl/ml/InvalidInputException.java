package org.xccl.ml;

/** The data cannot be fitted. Tasks throw it, and the driver digs it out of the job's failure. */
final class InvalidInputException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  InvalidInputException(String message) {
    super(message);
  }

  /** Returns {@code length}, if an array can be that long. */
  static int checkLength(long length, String what) {
    if (length > Integer.MAX_VALUE - 1024) {
      throw new InvalidInputException(
          what + " would need " + length + " numbers, more than an array holds.");
    }
    return (int) length;
  }
}
