package org.xccl.it;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.job.SparkXccl;

/**
 * Submits {@link YarnApplication} as a user would: with --jars, and no setting of the library's.
 */
final class YarnTest {
  private static YarnCluster yarn;

  @TempDir private Path folder;

  @BeforeAll
  static void startYarn(@TempDir Path shared) throws IOException {
    assumeTrue(
        System.getenv("XCCL_HOSTS") != null, "Needs iproute2 and the right to make namespaces");
    yarn = new YarnCluster(shared);
  }

  @AfterEach
  void freeCluster() throws YarnException {
    yarn.killApplications();
  }

  @ParameterizedTest
  @ValueSource(strings = {"client", "cluster"})
  void fixedExecutors(String mode) throws IOException {
    assertWorked(mode, submit(mode, "spark.executor.instances=2"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"client", "cluster"})
  void dynamicAllocation(String mode) throws IOException {
    String seen =
        submit(
            mode,
            "spark.dynamicAllocation.enabled=true",
            "spark.dynamicAllocation.shuffleTracking.enabled=true",
            "spark.dynamicAllocation.maxExecutors=2",
            "spark.dynamicAllocation.executorIdleTimeout=10s");
    assertWorked(mode, seen);
    assertThat(seen).contains("executors at first: 0", "executors were let go");
  }

  private static void assertWorked(String mode, String seen) {
    assertThat(seen)
        .contains(
            "driver in a container: " + mode.equals("cluster"),
            "total: [4950, 4950]",
            "containers: 2",
            "node managers: 2",
            "off Spark's class path: true",
            "fit: as MLlib's",
            "2 ranks on cpu, transport shared memory",
            "The cluster is ready.");
  }

  /** Returns what the application saw. */
  private String submit(String mode, String... settings) throws IOException {
    Path seen = folder.resolve("seen");
    List<String> arguments = new ArrayList<>();
    Stream.of(settings).forEach(setting -> arguments.addAll(List.of("--conf", setting)));
    arguments.addAll(
        List.of(
            "--deploy-mode",
            mode,
            "--jars",
            jarsOf(SparkXccl.class, Ranks.class, Assertions.class),
            "--class",
            YarnApplication.class.getName(),
            System.getProperty("xccl.application.jar"),
            seen.toString()));
    yarn.submit(arguments);
    return Files.readString(seen);
  }

  private static String jarsOf(Class<?>... classes) {
    return Stream.of(classes)
        .map(each -> each.getProtectionDomain().getCodeSource().getLocation().toString())
        .collect(joining(","));
  }
}
