package org.xccl;

import org.jspecify.annotations.Nullable;

/**
 * The base of this library's errors, apart from {@link IllegalArgumentException} for a bad
 * argument. Unless a subclass or the method says otherwise, the communicator is unusable on every
 * rank afterwards, and the contents of the buffers that the failed call would have written are
 * undefined.
 */
public class XcclException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public XcclException(String message) {
    super(message);
  }

  public XcclException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
