package org.xccl.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import org.xccl.UniqueId;

/** A real process that runs {@link ChildProgram}. Closing kills it. */
final class ChildJvm implements AutoCloseable {
  private final Process process;
  private final BufferedReader output;
  private final PrintWriter input;

  /** {@code launcher} is a command that ends by replacing itself with its further arguments. */
  ChildJvm(List<String> launcher) throws IOException {
    List<String> command = new ArrayList<>(launcher);
    Collections.addAll(
        command,
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-Xmx512m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:-UsePerfData",
        "-cp",
        System.getProperty("java.class.path"),
        ChildProgram.class.getName());
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    output = process.inputReader(UTF_8);
    input = new PrintWriter(process.outputWriter(UTF_8), true);
  }

  ChildJvm() throws IOException {
    this(List.of());
  }

  static ChildJvm withDescriptorLimit(int limit) throws IOException {
    assumeTrue(
        new ProcessBuilder("sh", "-c", "ulimit -n " + limit).start().onExit().join().exitValue()
            == 0,
        "This user may not open " + limit + " descriptors");
    return new ChildJvm(List.of("sh", "-ec", "ulimit -n " + limit + "; exec \"$@\"", "sh"));
  }

  void tell(String command) {
    input.println(command);
  }

  String answer() {
    return Await.inBackground(
            () -> {
              try {
                return output.readLine();
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            })
        .join();
  }

  String ask(String command) {
    tell(command);
    return answer();
  }

  /** An id whose bootstrap server runs in the child. */
  UniqueId uniqueId() {
    return UniqueId.fromBytes(Base64.getDecoder().decode(ask("id")));
  }

  /** Its answer, once all ranks have come, is the transport. */
  void startJoining(int ranks, UniqueId id, int rank, boolean sharedMemory) {
    tell(
        "join %d %s %d %b"
            .formatted(
                ranks, Base64.getEncoder().encodeToString(id.toBytes()), rank, sharedMemory));
  }

  /** Joins a reusable communicator and starts a lease. Its answer is the transport. */
  void startLease(int ranks, UniqueId id, int rank) {
    tell("lease %d %s %d".formatted(ranks, Base64.getEncoder().encodeToString(id.toBytes()), rank));
  }

  ProcessResources resources() {
    return new ProcessResources(process.pid());
  }

  void signal(String name) throws IOException {
    Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start();
    assertThat(kill.onExit().join().exitValue()).isZero();
  }

  /** As {@code kill -9} does. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }
}
