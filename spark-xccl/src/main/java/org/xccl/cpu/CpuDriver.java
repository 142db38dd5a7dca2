package org.xccl.cpu;

import org.xccl.CommunicatorOptions;
import org.xccl.mesh.Mesh;
import org.xccl.spi.Agreement;
import org.xccl.spi.Driver;
import org.xccl.spi.Engine;

/** The backend named {@code cpu}. The mesh does all its meeting, so it has no ids of its own. */
public final class CpuDriver implements Driver {
  @Override
  public int idBytes() {
    return 0;
  }

  @Override
  public void checkUsable() {}

  @Override
  public Engine join(Mesh mesh, CommunicatorOptions options, Agreement agreement) {
    return new CpuEngine(mesh, agreement);
  }
}
