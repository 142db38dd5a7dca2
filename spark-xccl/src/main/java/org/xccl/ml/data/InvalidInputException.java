package org.xccl.ml.data;


/** The data cannot be fitted. Tasks throw it, and the driver digs it out of the job's failure. */
 public final class InvalidInputException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

   public InvalidInputException(String message) {
    super(message);
  }

  /** Returns {@code length}, if an array can be that long. */
   public static int checkLength(long length, String what) {
    if (length > Integer.MAX_VALUE - 1024) {
      throw new InvalidInputException(
          what + " would need " + length + " numbers, more than an array holds.");
    }
    return (int) length;
  }
}
