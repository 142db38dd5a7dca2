package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.xccl.job.Preflight;
import org.xccl.job.PreflightReport;

/** Runs the jar's main class, as spark-submit does. */
final class PreflightTest {
  private static Programs.Ending preflight(String settings, String... arguments) {
    List<String> command = Programs.java(Preflight.class.getName(), arguments);
    command.addAll(1, Stream.of(settings.split(" ")).map(setting -> "-Dspark." + setting).toList());
    return Programs.finish(
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD));
  }

  private static PreflightReport check(TestCluster cluster) {
    try (cluster) {
      return Preflight.check(cluster.context().sc());
    }
  }

  @Test
  void aHealthyCluster() {
    PreflightReport report = check(TestCluster.executors(2, 2));
    assertThat(report.executors())
        .extracting(each -> each.id() + " " + each.address() + " " + each.slots())
        .containsExactly("0 127.0.0.1 2", "1 127.0.0.1 2");
    assertThat(report.trial().gigabytesPerSecond()).isPositive();
    assertThat(report.toString())
        .contains("4 ranks on cpu, transport shared memory", "Slowest: rank ")
        .endsWith("The cluster is ready.");
  }

  @ParameterizedTest
  @CsvSource({
    "ranks, 5, Ask for fewer ranks",
    "timout, 1s, Did you mean spark.xccl.timeout",
    "backend, /nowhere/vendor.so, Executor driver"
  })
  void aProblemSaysWhatToChange(String name, String value, String advice) {
    PreflightReport report = check(TestCluster.local(2).with("spark.xccl." + name, value));
    assertThat(report.healthy()).isFalse();
    assertThat(report.problems()).singleElement().asString().contains(advice);
  }

  @Test
  void aScriptGetsJsonAndAnExitStatus() throws IOException {
    for (int ranks : List.of(2, 3)) {
      Programs.Ending ending =
          preflight("master=local[2] ui.enabled=false xccl.ranks=" + ranks, "--json");
      JsonNode report = new ObjectMapper().readTree(ending.output());
      assertThat(ending.status()).isEqualTo(ranks == 2 ? 0 : 1);
      assertThat(report.get("healthy").asBoolean()).isEqualTo(ranks == 2);
      assertThat(report.at("/executors/0/slots").asInt()).isEqualTo(2);
    }
    assertThat(preflight("master=local", "--jsno").status()).isEqualTo(2);
  }
}
