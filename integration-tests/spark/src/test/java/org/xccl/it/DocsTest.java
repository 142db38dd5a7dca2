package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;

/** Every Java block in the docs compiles, and every link to a file leads to one. */
final class DocsTest {
  /** What a fragment may take for granted. */
  @SuppressWarnings("InlineFormatString") // too long for that
  private static final String SURROUNDINGS =
      """
      import java.nio.*; import java.time.*; import java.util.*;
      import org.apache.spark.api.java.*; import org.apache.spark.ml.*; import org.apache.spark.sql.*;
      import org.apache.spark.ml.classification.*; import org.apache.spark.ml.evaluation.*;
      import org.apache.spark.ml.feature.*; import org.apache.spark.ml.tuning.*;
      import org.apache.spark.broadcast.Broadcast; import org.apache.spark.resource.*;
      import org.xccl.*; import org.xccl.job.*; import org.xccl.ml.*;
      %s
      abstract class Fragment {
        SparkSession spark; JavaSparkContext sc; Dataset<Row> frame, training;
        JavaRDD<double[]> vectors, points; XcclJob<double[]> job; Communicator comm;
        XcclBuffer send, recv; byte[] idBytes; int rank, ranks, features; long count, address, handle;
        abstract void addGradient(double[] gradient, double[] weights, double[] point);
        abstract void descend(double[] weights, double[] gradient);
        void run() throws Exception {
      %s
        }
      }\
      """;

  static List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.list(TestCluster.checkout().resolve("docs"))) {
      return Stream.concat(
              Stream.of("README.md", "CHANGELOG.md", "CONTRIBUTING.md")
                  .map(TestCluster.checkout()::resolve),
              docs.filter(page -> page.toString().endsWith(".md")).sorted())
          .toList();
    }
  }

  private static List<String> find(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }

  @ParameterizedTest
  @org.junit.jupiter.params.provider.MethodSource("pages")
  void javaBlocksCompileAndLinksResolve(Path page, @TempDir Path folder) throws IOException {
    String text = Files.readString(page);
    assertThat(text).startsWith("# ");
    find("\\]\\((?!https?:|#)([^)#\\s]+)", text)
        .forEach(link -> assertThat(page.resolveSibling(link)).exists());
    for (String block : find("(?s)```java\n(.*?)```", text)) {
      List<String> program = find("(?m)^public class (\\w+)", block);
      String imports = "(?m)^(import .*)";
      Path source =
          Files.writeString(
              folder.resolve((program.isEmpty() ? "Fragment" : program.get(0)) + ".java"),
              program.isEmpty()
                  ? SURROUNDINGS.formatted(
                      String.join("\n", find(imports, block)), block.replaceAll(imports, ""))
                  : block);
      ByteArrayOutputStream errors = new ByteArrayOutputStream();
      int status =
          ToolProvider.getSystemJavaCompiler()
              .run(null, null, errors, "-proc:none", "-encoding", "UTF-8", source.toString());
      assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }
  }
}
