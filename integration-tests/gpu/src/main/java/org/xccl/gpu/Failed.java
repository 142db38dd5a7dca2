package org.xccl.gpu;

/** A child process refused a command, ended, or did not answer in time. */
final class Failed extends RuntimeException {
  private static final long serialVersionUID = 1;

  Failed(String message) {
    super(message);
  }
}
