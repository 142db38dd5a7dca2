package org.xccl.gpu;

import java.nio.file.Path;
import java.util.List;

/**
 * What the check ran on, as the libraries themselves tell it.
 *
 * @param gpus their names
 * @param cuda the newest CUDA that the driver supports
 */
record Host(List<String> gpus, String cuda, String nccl, String java, int cores)
    implements Findings {
  static Host describe(Layout layout, Path peer, Deadline deadline) {
    try (Ranks ranks = new Ranks(layout.ranks(), rank -> layout.startPeer(rank, peer, true))) {
      List<String[]> answers =
          ranks.ask("describe", deadline).stream().map(each -> each.split(" ", 3)).toList();
      int nccl = Integer.parseInt(answers.get(0)[0]);
      int cuda = Integer.parseInt(answers.get(0)[1]);
      return new Host(
          answers.stream().map(words -> words[2]).toList(),
          cuda / 1000 + "." + cuda % 1000 / 10,
          nccl / 10000 + "." + nccl / 100 % 100 + "." + nccl % 100,
          Runtime.version().toString(),
          Runtime.getRuntime().availableProcessors());
    }
  }

  @Override
  public List<String> summary() {
    return List.of(String.join("; ", gpus), "CUDA " + cuda + ", NCCL " + nccl + ", Java " + java);
  }
}
