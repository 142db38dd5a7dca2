package org.xccl.gpu;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** The project's files, and what the build made of them. */
final class Checkout {
  private Checkout() {}

  static Path file(String relative) {
    return Path.of(System.getProperty("xccl.checkout"), relative).normalize();
  }

  /** A library of {@code native/test/build}. The test is skipped without it. */
  static Path built(String name) {
    Path file = file("native/target/test/" + name);
    assumeTrue(
        Files.exists(file), name + " is not built. It needs a C compiler and XCCL_NCCL_PREFIX.");
    return file;
  }

  /** The jar or folder that a class was loaded from. */
  static Path originOf(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }
}
