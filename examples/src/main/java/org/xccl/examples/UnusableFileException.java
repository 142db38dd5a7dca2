package org.xccl.examples;

/** The user's file was refused. The message says why, and is all that the user needs to see. */
final class UnusableFileException extends RuntimeException {
  private static final long serialVersionUID = 1;

  UnusableFileException(String path, String reason, Throwable cause) {
    super("Cannot use " + path + ". " + reason, cause);
  }
}
