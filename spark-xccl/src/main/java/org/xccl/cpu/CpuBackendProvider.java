package org.xccl.cpu;

import org.xccl.CommunicatorOptions;
import org.xccl.bootstrap.Bootstrap;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.BackendProvider;
import org.xccl.spi.CallMatch;
import org.xccl.spi.Topology;

/** The backend named {@code cpu}. It uses the bootstrap's links, so it has no ids of its own. */
public final class CpuBackendProvider implements BackendProvider {
  @Override
  public int idBytes() {
    return 0;
  }

  @Override
  public void checkUsable() {}

  @Override
  public BackendCommunicator join(
      Bootstrap bootstrap, Topology topology, CommunicatorOptions options, CallMatch callMatch) {
    return new CpuCommunicator(bootstrap, topology, callMatch);
  }
}
