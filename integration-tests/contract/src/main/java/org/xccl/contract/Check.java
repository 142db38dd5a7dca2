package org.xccl.contract;

import org.xccl.Communicator;

/**
 * One promise that a backend keeps.
 *
 * @param endsCommunicator whether it needs a fresh communicator, which it may leave unusable; all
 *     the other checks can share one
 */
public record Check(String name, boolean endsCommunicator, Body body) {
  /** What every rank runs on its own communicator. A broken promise is an AssertionError. */
  @FunctionalInterface
  public interface Body {
    void run(Communicator comm);
  }
}
