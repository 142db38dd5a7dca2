package org.xccl.spi;

import java.util.List;
import java.util.function.Predicate;

/** Lets a backend wait until the ranks are known to be making the same call. */
public interface CallMatch {
  /**
   * Waits until the calls are known to match, and returns whether every rank's {@link
   * BackendCommunicator#supportsFastPath} was true.
   */
  boolean await();

  /**
   * For a call that {@link BackendCommunicator#runsInSteps}: waits until some of its transfers can
   * run together without deadlock, and promises their peers that they will start at once. A step
   * has at most one send to a peer and one receive from it.
   *
   * @param canShareStep false for a transfer that must have a step to itself, on both its ranks
   * @return their indexes in {@link Call#transfers}, or none when all have been given
   */
  List<Integer> nextStep(Predicate<Transfer> canShareStep);
}
