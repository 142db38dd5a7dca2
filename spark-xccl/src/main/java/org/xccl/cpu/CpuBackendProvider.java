package org.xccl.cpu;

import org.xccl.CommunicatorOptions;
import org.xccl.mesh.Mesh;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.BackendProvider;
import org.xccl.spi.CallMatch;

/** The backend named {@code cpu}. The mesh does all its meeting, so it has no ids of its own. */
public final class CpuBackendProvider implements BackendProvider {
  @Override
  public int idBytes() {
    return 0;
  }

  @Override
  public void checkUsable() {}

  @Override
  public BackendCommunicator join(Mesh mesh, CommunicatorOptions options, CallMatch callMatch) {
    return new CpuCommunicator(mesh, callMatch);
  }
}
