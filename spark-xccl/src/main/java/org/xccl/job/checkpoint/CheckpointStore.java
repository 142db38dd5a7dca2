package org.xccl.job.checkpoint;

import java.util.Optional;

/** In a task: where a rank keeps the state from which a later attempt goes on. */
public interface CheckpointStore {
  /** The latest state that was saved. Every rank gets it from the same checkpoint. */
  Optional<byte[]> restore();

  /**
   * Saves a state.
   *
   * @param dependsOnRows whether it is invalid unless each rank gets the same rows again
   */
  void save(byte[] state, boolean dependsOnRows);
}
