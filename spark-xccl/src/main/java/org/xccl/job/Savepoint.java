package org.xccl.job;

import java.util.Optional;
import org.xccl.common.Preconditions;
import org.xccl.job.checkpoint.CheckpointStore;

/** One state for a whole job, which the driver keeps in memory from one attempt to the next. */
public final class Savepoint {
  private final CheckpointStore store;

  Savepoint(CheckpointStore store) {
    this.store = store;
  }

  /** The last state that the driver got from an earlier attempt. Every rank sees the same one. */
  public Optional<byte[]> restore() {
    return store.restore();
  }

  /** Sends the state to the driver, without waiting. It is no collective: call it on one rank. */
  public void save(byte[] state) {
    store.save(Preconditions.notNull(state, "state"), false);
  }
}
