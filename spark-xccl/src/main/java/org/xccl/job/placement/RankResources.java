package org.xccl.job.placement;

import java.io.Serializable;
import java.util.List;

/**
 * What a rank may use in its executor.
 *
 * @param gpuPool the GPUs that the executor's ranks take in turn, where Spark does not give each
 *     task its own; otherwise empty
 */
public record RankResources(int cores, List<String> gpuPool) implements Serializable {
  /** For a rank that has this many task slots to itself. */
  public RankResources times(int slots) {
    return new RankResources(cores * slots, gpuPool);
  }
}
