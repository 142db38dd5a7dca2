package org.xccl.spi;

import java.util.Optional;
import org.xccl.CommunicatorOptions;
import org.xccl.bootstrap.Bootstrap;

/** A backend before any communicator exists. It is thread-safe. */
public interface BackendProvider {
  /** The size of the ids that the backend's own library makes, if it has one. */
  int idBytes();

  /** Throws if this process cannot run a rank, before it waits for the others. */
  void checkUsable();

  /** Versions and devices, for people to read. It is called only after {@link #checkUsable}. */
  default Optional<String> details() {
    return Optional.empty();
  }

  /**
   * Joins, on every rank at once. Every wait must use the bootstrap's idle strategy or deadline.
   */
  BackendCommunicator join(
      Bootstrap bootstrap, Topology topology, CommunicatorOptions options, CallMatch callMatch);
}
