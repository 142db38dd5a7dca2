package org.xccl.memory;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Linux's limits on this process. Where one cannot be read, it counts as no limit. */
public final class ProcessLimits {
  /** {@code ulimit -n}, which the JVM has raised to its hard limit. */
  public static final int DESCRIPTORS = read("/proc/self/limits", "Max open files");

  /** {@code vm.max_map_count}. A JVM that reaches it crashes. */
  static final int MAPPINGS = read("/proc/sys/vm/max_map_count", "");

  private ProcessLimits() {}

  /** How many descriptors are open now; 0 if that cannot be read. */
  public static int openDescriptors() {
    String[] open = new File("/proc/self/fd").list();
    return open == null ? 0 : open.length;
  }

  /** The first number after a label at the start of a line. */
  private static int read(String file, String label) {
    try {
      for (String line : Files.readAllLines(Path.of(file))) {
        if (line.startsWith(label)) {
          return Integer.parseInt(line.substring(label.length()).strip().split(" ", 2)[0]);
        }
      }
    } catch (IOException | NumberFormatException ignored) {
      // This is not Linux, or the limit is "unlimited".
    }
    return Integer.MAX_VALUE;
  }
}
