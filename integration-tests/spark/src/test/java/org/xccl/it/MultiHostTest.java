package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A standalone cluster that stands in for Kubernetes. Like a pod, each of its two workers has its
 * own PID, mount and network namespaces, and a /dev/shm of 64 MiB.
 */
@Tag("slow")
@Tag("spark-4") // only to save time: nothing here depends on the release
final class MultiHostTest {
  private static final String HOSTS =
      TestCluster.checkout().resolve("integration-tests/hosts").toString();

  @ParameterizedTest
  @CsvSource({"10.77.0.254, 10.77.0.%d, true", "[fd77::fe], [fd77::%d], false"})
  void jobsSpanHosts(String driver, String workers, boolean fits, @TempDir Path folder)
      throws Exception {
    assumeTrue(
        Programs.succeeds("sh", HOSTS, "1", "true"),
        "Needs iproute2 and the right to make namespaces");
    List<String> command = new ArrayList<>(List.of("sh", HOSTS, "2"));
    command.addAll(
        Programs.java(
            MultiHostDriver.class.getName(),
            driver,
            workers,
            folder.toString(),
            Boolean.toString(fits)));
    String output = Programs.run(command);
    assertThat(output)
        .contains(
            "total: [4950, 4950, 4950, 4950]",
            "transport: shared memory and TCP",
            "local ranks: [0, 0, 1, 1]",
            "large sum is right: true",
            "processes in sight: [2 JVMs under process 1]",
            "after mending: [4950, 4950, 4950, 4950]")
        .containsPattern(
            "cut: Timed out: rank \\d \\(executor \\d, \\S*77\\S*\\) waited 3 s.* does not answer");
    if (fits) {
      assertThat(output).contains("fit: as MLlib's");
    }
  }
}
