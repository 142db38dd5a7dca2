package org.xccl.transport;

import org.jspecify.annotations.Nullable;

/** Work that must go on during every wait, such as comparing calls with the other ranks. */
public interface ProgressTask {
  /** Runs on every turn of a wait. */
  void advance();

  /** Runs now and then in a long wait, and throws if it finds a fault. */
  void checkHealth();

  /** The link that it waits for now. Each {@link #advance} may change that. */
  @Nullable Link awaited();
}
