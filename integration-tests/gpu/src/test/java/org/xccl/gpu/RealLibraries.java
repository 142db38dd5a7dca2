package org.xccl.gpu;

import java.util.Map;

/**
 * Lets a process find the host's own libraries, and NCCL from XCCL_NCCL_PREFIX, not the doubles.
 */
final class RealLibraries {
  private RealLibraries() {}

  static Map<String, String> environment() {
    String prefix = System.getenv("XCCL_NCCL_PREFIX");
    return Map.of(
        "PATH",
        afterDoubles("PATH"),
        "LD_LIBRARY_PATH",
        (prefix == null ? "" : prefix + "/newest/lib:" + prefix + "/cuda/lib:")
            + afterDoubles("LD_LIBRARY_PATH"),
        "NCCL_SOCKET_IFNAME",
        "lo",
        "NCCL_P2P_LEVEL", // which the POM sets for the doubles
        "");
  }

  /** The module's POM puts the doubles first. */
  private static String afterDoubles(String variable) {
    return System.getenv(variable).split(":", 2)[1];
  }
}
