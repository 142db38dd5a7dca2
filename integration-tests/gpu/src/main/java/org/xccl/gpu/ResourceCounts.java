package org.xccl.gpu;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * What a rank's process holds of the things that a communicator must give back.
 *
 * @param threads ours, and NCCL's, which take the name of the thread of ours that started them
 */
record ResourceCounts(long threads, long sockets) {
  static ResourceCounts of(Child rank) {
    Path process = Path.of("/proc/" + rank.pid());
    return new ResourceCounts(
        count(process.resolve("task"), task -> Files.readString(task.resolve("comm")), "xccl-"),
        count(process.resolve("fd"), file -> Files.readSymbolicLink(file).toString(), "socket:"));
  }

  ResourceCounts minus(ResourceCounts earlier) {
    return new ResourceCounts(threads - earlier.threads, sockets - earlier.sockets);
  }

  boolean isNone() {
    return threads <= 0 && sockets <= 0;
  }

  private interface Naming {
    String of(Path entry) throws IOException;
  }

  private static long count(Path folder, Naming naming, String prefix) {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.filter(entry -> nameOf(entry, naming).startsWith(prefix)).count();
    } catch (IOException e) {
      throw new Failed("A rank's process has ended: " + e);
    }
  }

  private static String nameOf(Path entry, Naming naming) {
    try {
      return naming.of(entry);
    } catch (IOException gone) {
      return "";
    }
  }
}
