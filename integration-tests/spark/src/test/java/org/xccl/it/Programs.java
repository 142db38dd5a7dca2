package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs other programs for a test. */
final class Programs {
  record Ending(int status, String output) {}

  private Programs() {}

  /** The command for a JVM like this one. */
  static List<String> java(String mainClass, String... arguments) {
    return java(Path.of(System.getProperty("xccl.test.classes")), mainClass, arguments);
  }

  /** The command for a JVM whose class path is this folder and the jars in SPARK_HOME. */
  static List<String> java(Path folder, String mainClass, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + TestCluster.checkout().resolve("integration-tests/conf/spark-java.args"),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                folder + File.pathSeparator + System.getenv("SPARK_HOME") + "/jars/*"));
    Stream.of("xccl.checkout", "xccl.test.classes", "log4j2.configurationFile")
        .forEach(key -> command.add("-D" + key + "=" + System.getProperty(key)));
    command.add(mainClass);
    command.addAll(List.of(arguments));
    return command;
  }

  /** Returns all that it printed, and fails unless it succeeded. */
  static String run(List<String> command) {
    return run(new ProcessBuilder(command));
  }

  static String run(ProcessBuilder builder) {
    Ending ending = finish(builder.redirectErrorStream(true));
    assertThat(ending.status).as("%s printed:%n%s", builder.command(), ending.output).isZero();
    return ending.output;
  }

  static boolean succeeds(String... command) {
    return finish(new ProcessBuilder(command).redirectErrorStream(true)).status == 0;
  }

  static Ending finish(ProcessBuilder builder) {
    try {
      Path log = Files.createTempFile("xccl-test", ".log");
      Process process = builder.redirectOutput(log.toFile()).start();
      try {
        return new Ending(process.waitFor(), Files.readString(log));
      } catch (InterruptedException e) {
        throw new AssertionError(
            builder.command() + " did not end. It printed:\n" + Files.readString(log), e);
      } finally {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        Files.delete(log);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
