package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code integration-tests/gpu/gpu-check} on the doubles. */
@ExtendWith(Doubles.class)
class GpuCheckTest {
  @TempDir Path folder;

  @Test
  void passesOnOneGpuFromASmallKitWithOnlySparkCore() throws IOException {
    Path kit = folder.resolve("kit");
    Run.of(Checkout.file("integration-tests/gpu/gpu-check"), "--pack", kit).succeeded();
    try (Stream<Path> files = Files.walk(kit)) {
      assertThat(files.mapToLong(file -> file.toFile().length()).sum()).isLessThan(5 << 20);
    }
    Run.with(
            Map.of("XCCL_DOUBLE_DEVICES", "1", "SPARK_HOME", sparkCore().toString()),
            kit.resolve("gpu-check"),
            "--quick",
            "--report",
            folder.resolve("report.json"))
        .succeeded();

    JsonNode report = report();
    assertThat(report.get("outcome").asText()).isEqualTo("PASSED");
    List<String> steps = new ArrayList<>();
    report
        .get("steps")
        .forEach(step -> steps.add(step.get("name").asText() + ", " + step.get("layout").asText()));
    assertThat(steps)
        .containsExactly(
            "host, 1 rank",
            "spark, 1 rank",
            "faults, 2 ranks on one GPU",
            "benchmark, 1 rank",
            "benchmark, 2 ranks on one GPU",
            "contract, 1 rank",
            "contract, 2 ranks on one GPU");
    assertThat(report.at("/steps/0/findings/backend").asText()).contains("test double");
    assertThat(report.at("/steps/4/findings/rows"))
        .isNotEmpty()
        .allSatisfy(row -> {
          assertThat(row.get("meetsTarget").isBoolean()).isTrue();
          assertThat(Stream.of("ours", "peer")).allMatch(field -> row.get(field).asDouble() > 0);
        });
  }

  @Test
  void withoutNcclFailsAndReportsWhy() throws IOException {
    Run run = check(Map.of("XCCL_NCCL_LIBRARY", folder.resolve("libmissing.so").toString()));
    assertThat(run.status()).as(run.output()).isEqualTo(1);
    assertThat(report().get("outcome").asText()).isEqualTo("FAILED");
    assertThat(report().at("/steps/0/findings/error").asText()).contains("libmissing.so");
  }

  @Test
  void withoutAGpuDoesNotStart() {
    Run run = check(Map.of("XCCL_DOUBLE_DEVICES", "0"));
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.output()).contains("finds no GPU");
  }

  private Run check(Map<String, String> environment) {
    return Run.with(
        environment,
        Checkout.file("integration-tests/gpu/gpu-check"),
        "--report",
        folder.resolve("report.json"));
  }

  private JsonNode report() throws IOException {
    return new ObjectMapper().readTree(folder.resolve("report.json").toFile());
  }

  private Path sparkCore() throws IOException {
    Path jars = Files.createDirectories(folder.resolve("spark/jars"));
    try (Stream<Path> all = Files.list(Path.of(System.getenv("SPARK_HOME"), "jars"))) {
      for (Path jar : all.toList()) {
        if (!jar.getFileName().toString().matches("spark-(sql|catalyst|mllib|xccl).*|jna.*")) {
          Files.createSymbolicLink(jars.resolve(jar.getFileName()), jar);
        }
      }
    }
    return jars.getParent();
  }
}
