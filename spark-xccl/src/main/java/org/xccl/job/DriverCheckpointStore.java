package org.xccl.job;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps one state for the whole job in the driver's memory. Saving is no collective. */
final class DriverCheckpointStore implements CheckpointStore {
  private final DriverLine driver;
  private final byte @Nullable [] restored;

  /** Takes the last state that the driver got from an earlier attempt. */
  DriverCheckpointStore(DriverLine driver, byte @Nullable [] restored) {
    this.driver = driver;
    this.restored = restored;
  }

  @Override
  public Optional<byte[]> restore() {
    return Optional.ofNullable(restored).map(byte[]::clone);
  }

  @Override
  public void save(byte[] state, boolean dependsOnRows) {
    Checks.check(!dependsOnRows, "The driver does not keep the ranks' rows.");
    driver.tell(new Event.Posted(state));
  }
}
