package org.xccl.gpu;

import java.util.List;

/**
 * What the check ran on.
 *
 * @param backend the versions of NCCL and the driver, and the GPUs, as those libraries tell them
 */
record Host(String backend, String java, int cores) implements Findings {
  static Host describe(Layout layout, Deadline deadline) {
    try (Child rank = layout.startOurs(0)) {
      return new Host(
          rank.ask("describe", deadline),
          Runtime.version().toString(),
          Runtime.getRuntime().availableProcessors());
    }
  }

  @Override
  public List<String> summary() {
    return List.of(backend, "Java " + java + ", " + cores + " cores");
  }
}
