package org.xccl.benchmarks;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.CommunicatorOptions;
import org.xccl.UniqueId;

/** Runs a main class as the ranks of a CPU communicator, one JVM each. */
final class RankProcesses {
  private static final Backend CPU = Backend.named("cpu");

  /** How the ranks reach each other. */
  enum Transport {
    SHM,
    TCP,
    TLS,
    /** Each rank is on its own host of integration-tests/hosts, and this JVM on the first. */
    HOSTS;

    CommunicatorOptions options(int rank) throws IOException {
      return CommunicatorOptions.defaults()
          .withAddress(
              this == HOSTS
                  ? InetAddress.getByName("10.77.0." + (rank + 1))
                  : InetAddress.getLoopbackAddress())
          .withSharedMemory(this == SHM)
          .withEncryption(this == TLS);
    }
  }

  private RankProcesses() {}

  /**
   * Joins as rank 0 and starts the others, or joins as one of those.
   *
   * @param args the main class's own: the rank count, the transport, and then any others
   */
  static void run(Class<?> main, String[] args, Consumer<Communicator> body)
      throws IOException, InterruptedException {
    int ranks = Integer.parseInt(args[0]);
    Transport transport = Transport.valueOf(args[1].toUpperCase(Locale.ROOT));
    int rank = Integer.getInteger("rank", 0);
    CommunicatorOptions options = transport.options(rank);
    UniqueId id = rank == 0 ? CPU.uniqueId(options) : UniqueId.fromBytes(System.in.readAllBytes());
    List<Process> others = new ArrayList<>();
    for (int other = 1; rank == 0 && other < ranks; other++) {
      List<String> command =
          new ArrayList<>(
              transport == Transport.HOSTS
                  ? List.of("ip", "netns", "exec", "host" + (other + 1))
                  : List.of());
      command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
      command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
      command.addAll(
          List.of("-Drank=" + other, "-cp", System.getProperty("java.class.path"), main.getName()));
      command.addAll(List.of(args));
      Process process =
          new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
      try (OutputStream input = process.getOutputStream()) {
        input.write(id.toBytes());
      }
      others.add(process);
    }
    try (Communicator comm = CPU.initRank(ranks, id, rank, options)) {
      body.accept(comm);
    }
    for (Process other : others) {
      other.waitFor();
    }
  }

  static void report(Communicator comm, String peer, String work, long bytes, double value) {
    if (comm.rank() == 0) {
      new Measurement(peer, comm.size(), work, bytes, value).print();
    }
  }
}
