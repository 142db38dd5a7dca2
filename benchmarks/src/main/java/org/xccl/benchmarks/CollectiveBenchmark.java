package org.xccl.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.Locale;

/**
 * Times the CPU backend's collectives, on Java arrays and on allocated buffers.
 *
 * <p>Arguments: the rank count, the transport, a name for this peer, and comma-separated lists of
 * collectives and of sizes in bytes.
 */
public final class CollectiveBenchmark {
  private CollectiveBenchmark() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    RankProcesses.run(
        CollectiveBenchmark.class,
        args,
        comm -> {
          for (String name : args[3].split(",", -1)) {
            for (String size : args[4].split(",", -1)) {
              long bytes = Long.parseLong(size);
              for (String memory : List.of("arrays", "buffers")) {
                try (Workload work =
                    new Workload(
                        comm,
                        Collective.valueOf(name.toUpperCase(Locale.ROOT)),
                        bytes,
                        memory.equals("buffers"))) {
                  RankProcesses.report(comm, args[2] + " " + memory, name, bytes, work.time());
                }
              }
            }
          }
        });
  }
}
