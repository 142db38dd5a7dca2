package org.xccl.plugin;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Function;
import org.xccl.XcclException;

/** Finds the libraries that the jar carries. */
final class NativeLibraries {
  /** A folder that already holds the libraries, so that nothing is unpacked. */
  static final String PATH_PROPERTY = "xccl.library.path";

  /** The folder to unpack them into. */
  static final String TEMP_PROPERTY = "xccl.tmpdir";

  private NativeLibraries() {}

  /**
   * Gives {@code loader} the library's file. Each class loader unpacks a copy of its own, since the
   * JVM lets only one load a given file, and the copy is deleted once it is loaded.
   */
  static <T> T load(String name, Function<Path, T> loader) {
    String installed = System.getProperty(PATH_PROPERTY);
    if (installed != null) {
      return loader.apply(Path.of(installed, name).toAbsolutePath());
    }
    String platform =
        System.getProperty("os.name").toLowerCase(Locale.ROOT)
            + "-"
            + System.getProperty("os.arch").replace("amd64", "x86_64");
    Path folder =
        Path.of(System.getProperty(TEMP_PROPERTY, System.getProperty("java.io.tmpdir")))
            .toAbsolutePath();
    try (InputStream packed = NativeLibraries.class.getResourceAsStream(platform + "/" + name)) {
      if (packed == null) {
        throw new XcclException(
            "This spark-xccl jar has no native libraries for "
                + platform
                + ", so it has only the cpu backend. Build it on such a machine, with a C"
                + " compiler.");
      }
      Path file = Files.createTempFile(folder, "xccl-", "-" + name);
      try {
        Files.write(file, packed.readAllBytes());
        return loader.apply(file);
      } finally {
        Files.delete(file);
      }
    } catch (IOException | UnsatisfiedLinkError e) {
      throw new XcclException(
          "Cannot load "
              + name
              + " from "
              + folder
              + " ("
              + e
              + "). If that folder is read-only or mounted"
              + " noexec, name another in the system property "
              + TEMP_PROPERTY
              + ".",
          e);
    }
  }
}
