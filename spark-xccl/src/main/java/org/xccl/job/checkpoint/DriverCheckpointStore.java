package org.xccl.job.checkpoint;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;
import org.xccl.job.event.DriverClient;
import org.xccl.job.event.TaskEvent;

/** Keeps one state for the whole job in the driver's memory. Saving is no collective. */
public final class DriverCheckpointStore implements CheckpointStore {
  private final DriverClient driver;
  private final byte @Nullable [] restored;

  /** Takes the last state that the driver got from an earlier attempt. */
  public DriverCheckpointStore(DriverClient driver, byte @Nullable [] restored) {
    this.driver = driver;
    this.restored = restored;
  }

  @Override
  public Optional<byte[]> restore() {
    return Optional.ofNullable(restored).map(byte[]::clone);
  }

  @Override
  public void save(byte[] state, boolean dependsOnRows) {
    Preconditions.check(!dependsOnRows, "The driver does not keep the ranks' rows.");
    driver.tell(new TaskEvent.Posted(state));
  }
}
