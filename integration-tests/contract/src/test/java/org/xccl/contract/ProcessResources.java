package org.xccl.contract;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What Linux says that a process holds. */
record ProcessResources(long pid) {
  static final String KEEP_ALIVE_TIMER = "02";

  private static final String ESTABLISHED = "01";
  private static final String LISTENING = "0A";

  ProcessResources {
    assumeTrue(Files.isDirectory(Path.of("/proc/self/fd")), "This test reads Linux's /proc");
  }

  static ProcessResources ofThisProcess() {
    return new ProcessResources(ProcessHandle.current().pid());
  }

  /** Each open descriptor, as its number and what it refers to. */
  List<String> descriptors() {
    List<String> open = new ArrayList<>();
    for (File link : path("fd").toFile().listFiles()) {
      try {
        open.add(link.getName() + " " + Files.readSymbolicLink(link.toPath()));
      } catch (IOException closedMeanwhile) {
        // It is no longer held.
      }
    }
    return open;
  }

  /** The paths under which its mapped shared files were made. */
  List<Path> sharedFiles() {
    return rows("maps")
        .filter(row -> row.length > 5 && row[5].startsWith("/dev/shm/xccl-"))
        .map(row -> Path.of(row[5]))
        .distinct()
        .toList();
  }

  List<Integer> listeningPorts() {
    return sockets(LISTENING)
        .map(row -> Integer.parseInt(row[1].substring(row[1].indexOf(':') + 1), 16))
        .distinct()
        .toList();
  }

  /** The kernel's code for the timer that runs on each TCP connection. */
  List<String> timersOfConnections() {
    return sockets(ESTABLISHED).map(row -> row[5].substring(0, 2)).toList();
  }

  private Stream<String[]> sockets(String state) {
    String held = descriptors().toString();
    return Stream.of("net/tcp", "net/tcp6")
        .filter(table -> Files.exists(path(table)))
        .flatMap(this::rows)
        .filter(row -> row[3].equals(state) && held.contains("socket:[" + row[9] + "]"));
  }

  /** The ports on which it has begun to listen since {@code earlier} was taken. */
  List<Integer> portsBesides(List<Integer> earlier) {
    return listeningPorts().stream().filter(port -> !earlier.contains(port)).toList();
  }

  private Stream<String[]> rows(String table) {
    try {
      return Files.readAllLines(path(table)).stream().map(line -> line.strip().split("\\s+"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path path(String name) {
    return Path.of("/proc", Long.toString(pid), name);
  }
}
