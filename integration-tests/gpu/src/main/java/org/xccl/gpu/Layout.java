package org.xccl.gpu;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where the ranks run, one in each process.
 *
 * @param sharesGpu whether all have the first GPU, and not one each
 * @param environment added to each process's own
 */
record Layout(String backend, int ranks, boolean sharesGpu, Map<String, String> environment) {
  static Layout oneEach(int gpus) {
    return new Layout("nccl", gpus, false, Map.of());
  }

  static Layout twoOnOneGpu() {
    return new Layout("nccl", 2, true, Map.of("NCCL_IB_DISABLE", "1"));
  }

  Child startOurs(int rank) {
    return start(
        "rank " + rank,
        rank,
        Child.java(RankProgram.class, "" + rank, "" + ranks, device(rank), backend));
  }

  Child startPeer(int rank, Path program) {
    return start(
        "the C peer's rank " + rank,
        rank,
        List.of(program.toString(), "" + rank, "" + ranks, device(rank)));
  }

  private String device(int rank) {
    return sharesGpu ? "0" : "" + rank;
  }

  /** NCCL refuses two ranks on one GPU, unless it takes them to be on different hosts. */
  private Child start(String name, int rank, List<String> command) {
    Map<String, String> variables = new HashMap<>(environment);
    if (sharesGpu) {
      variables.put("NCCL_HOSTID", "gpu-check-" + rank);
    }
    return new Child(name, command, variables);
  }

  @Override
  public String toString() {
    return ranks == 1 ? "1 rank" : ranks + (sharesGpu ? " ranks on one GPU" : " ranks, a GPU each");
  }
}
