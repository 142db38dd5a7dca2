package org.xccl.ml.fit;

import java.io.Serializable;
import java.util.function.Supplier;

/** What a {@link FitAlgorithm} uses to tell the driver about its work, in one rank and attempt. */
public record FitContext(FitProgress progress, FitCheckpoint checkpoint) {
  /**
   * To be called after each iteration. It saves a checkpoint and reports the loss, each if it is
   * due. Only rank 0's calls have an effect, so other ranks may leave them out.
   *
   * @param stateSize roughly how many numbers the state holds
   * @param state makes what a later attempt would resume from; called only if it is to be saved
   */
  public void endIteration(
      int iteration, double loss, long stateSize, Supplier<Serializable> state) {
    checkpoint.saveIfDue(stateSize, state);
    progress.reportIfDue(iteration, loss);
  }
}
