package org.xccl.job;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One state for a whole job, which the driver keeps in memory from one attempt to the next. */
public final class Savepoint {
  private final DriverLine driver;
  private final byte @Nullable [] restored;

  Savepoint(DriverLine driver, byte @Nullable [] restored) {
    this.driver = driver;
    this.restored = restored;
  }

  /** The last state that the driver got from an earlier attempt. Every rank sees the same one. */
  public Optional<byte[]> restore() {
    return Optional.ofNullable(restored).map(byte[]::clone);
  }

  /** Sends the state to the driver, without waiting. It is no collective: call it on one rank. */
  public void save(byte[] state) {
    driver.tell(new Event.Posted(Checks.notNull(state, "state")));
  }
}
