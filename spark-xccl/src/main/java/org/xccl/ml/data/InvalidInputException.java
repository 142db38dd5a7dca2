package org.xccl.ml.data;

/**
 * Says that the data cannot be fitted. A task throws it, and the driver finds it among the causes
 * of the job's failure and gives the user its message.
 */
public final class InvalidInputException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public InvalidInputException(String message) {
    super(message);
  }

  /**
   * Returns {@code length} if an array can be that long, and otherwise throws an error that names
   * {@code what}.
   */
  public static int checkLength(long length, String what) {
    if (length > Integer.MAX_VALUE - 1024) {
      throw new InvalidInputException(
          what + " would need " + length + " numbers, more than an array holds.");
    }
    return (int) length;
  }
}
