package org.xccl.benchmarks;

import java.io.IOException;

/**
 * All-reduces between the hosts of a shaped network, on both sides of each size at which the
 * algorithm changes. Where a threshold is well placed, the two sides take about as long.
 *
 * <p>Arguments: the rank count, {@code hosts}, and comma-separated sizes in bytes.
 */
public final class NetworkBenchmark {
  private static final int CALLS = 3;

  private NetworkBenchmark() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    RankProcesses.run(
        NetworkBenchmark.class,
        args,
        comm -> {
          for (String size : args[2].split(",", -1)) {
            long bytes = Long.parseLong(size);
            try (Workload work = new Workload(comm, Collective.ALL_REDUCE, bytes, false)) {
              work.check(); // which also makes the connections
              RankProcesses.report(
                  comm,
                  "xccl shaped",
                  "all_reduce",
                  bytes,
                  Timing.batch(comm, bytes > 1 << 20 ? 1 : CALLS, work.call()));
            }
          }
        });
  }
}
