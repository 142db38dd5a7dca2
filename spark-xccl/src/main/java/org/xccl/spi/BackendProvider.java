package org.xccl.spi;

import java.util.Optional;
import org.xccl.CommunicatorOptions;
import org.xccl.mesh.Mesh;

/** A backend before any communicator exists. It is thread-safe. */
public interface BackendProvider {
  /** The size of the ids that the backend's own library makes, if it has one. */
  int idBytes();

  /** Throws if this process cannot run a rank, before it waits for the others. */
  void checkUsable();

  /** Versions and devices, for people. It comes after {@link #checkUsable}. */
  default Optional<String> details() {
    return Optional.empty();
  }

  /** Joins, on every rank at once. Every wait goes through the mesh's watch. */
  BackendCommunicator join(Mesh mesh, CommunicatorOptions options, CallMatch callMatch);
}
