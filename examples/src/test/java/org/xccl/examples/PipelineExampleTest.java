package org.xccl.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Starts the example as {@code examples/run} does, with a real executor, and reads its output. */
final class PipelineExampleTest {
  @Test
  void aRefusalIsTheLastLineAndTheOnlyError(@TempDir Path folder)
      throws IOException, InterruptedException {
    Path file = Files.writeString(folder.resolve("ragged.csv"), "x,kind\n3,a\n4,b,7\n");
    Path output = folder.resolve("output");
    Path checkout = Path.of(System.getProperty("xccl.checkout"));
    Process example =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + checkout.resolve("integration-tests/conf/spark-java.args"),
                "-XX:TieredStopAtLevel=1",
                "-Dspark.master=local-cluster[1,1,1024]",
                "-Dlog4j2.configurationFile=" + System.getProperty("log4j2.configurationFile"),
                "-cp",
                checkout.resolve("examples/target/classes")
                    + ":"
                    + System.getenv("SPARK_HOME")
                    + "/jars/*",
                Examples.class.getName(),
                "pipeline",
                file.toString())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(example.waitFor()).isEqualTo(1);
    } finally {
      example.destroy();
    }
    List<String> lines = Files.readAllLines(output);
    assertThat(lines).last().asString().startsWith("Cannot use " + file).contains("4,b,7");
    assertThat(lines).noneMatch(line -> line.startsWith("ERROR") || line.startsWith("\tat "));
  }
}
