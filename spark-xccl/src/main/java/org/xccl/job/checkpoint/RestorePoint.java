package org.xccl.job.checkpoint;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the driver has chosen for one attempt to restore, so that all ranks restore the same.
 *
 * @param nextNumber for the first checkpoint that the attempt saves
 * @param name the checkpoint's; empty if there is none
 * @param isWarmStart whether the input is known to differ from the checkpoint's
 */
public record RestorePoint(
    CheckpointFolder folder,
    String writer,
    long nextNumber,
    String name,
    @Nullable CheckpointManifest manifest,
    boolean isWarmStart)
    implements Serializable {
  /** The splits that each rank had, if as many ranks are to get the same rows; else empty. */
  public List<List<Integer>> splitIds() {
    return manifest == null || isWarmStart ? List.of() : manifest.pieces();
  }
}
