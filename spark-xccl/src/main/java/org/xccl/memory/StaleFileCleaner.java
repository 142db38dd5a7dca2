package org.xccl.memory;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;

/**
 * Java cannot make a file without a name, so a {@link SharedFile} has one for a few system calls. A
 * process that is killed just then leaves an empty file, which a later process removes here.
 */
final class StaleFileCleaner {
  /** A younger file may belong to a process that is only paused. */
  private static final Duration AGE = Duration.ofMinutes(10);

  private StaleFileCleaner() {}

  static void remove(Path folder, String prefix) {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, prefix + "*-*")) {
      files.forEach(StaleFileCleaner::removeIfStale);
    } catch (IOException | DirectoryIteratorException ignored) {
      // Making a shared file reports a folder that cannot be used.
    }
  }

  private static void removeIfStale(Path file) {
    try {
      BasicFileAttributes facts =
          Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      if (facts.isRegularFile()
          && facts.size() == 0
          && facts.lastModifiedTime().toInstant().plus(AGE).isBefore(Instant.now())) {
        Files.delete(file);
      }
    } catch (IOException ignored) {
      // It is gone already, or is another user's.
    }
  }
}
