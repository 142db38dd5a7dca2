package org.xccl.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class UserTableTest {
  private static SparkSession spark;

  @TempDir Path folder;

  @BeforeAll
  static void start() {
    spark =
        SparkSession.builder().master("local[1]").config("spark.ui.enabled", false).getOrCreate();
  }

  @AfterAll
  static void stop() {
    spark.stop();
  }

  private List<String> read(String name, String text, Map<String, String> options)
      throws IOException {
    return read(Files.writeString(folder.resolve(name), text), options);
  }

  private static List<String> read(Path file, Map<String, String> options) {
    return UserTable.read(spark, file.toString(), options).rows().collectAsList().stream()
        .map(row -> row.mkString(" "))
        .toList();
  }

  @Test
  void readsEachFormat() throws IOException {
    assertThat(read("a.csv", "\uFEFFx,kind\r\n 1.5,a\r\n,\r\n2,b\r\n", Map.of()))
        .containsExactly("a 1.5", "b 2.0");
    assertThat(read("a.tsv", "label\tx\n1\t3\n1.0\t4\n", Map.of()))
        .containsExactly("1.0 3.0", "1.0 4.0");
    assertThat(read("a.libsvm", "1 2:5\n", Map.of())).containsExactly("1.0 (2,[1],[5.0])");
    Path parquet = folder.resolve("a.parquet");
    spark.sql("select 7 x, 'b' label").write().parquet(parquet.toString());
    assertThat(read(parquet, Map.of())).containsExactly("b 7.0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"sep", "delimiter"})
  void takesEitherNameForTheSeparator(String option) throws IOException {
    assertThat(read("a.csv", "x;kind\n1;a\n", Map.of(option, ";"))).containsExactly("a 1.0");
  }

  @Test
  void spaceAroundALabelMakesNoClass() throws IOException {
    assertThat(read("a.csv", "x,kind\n1,rose\n2,\" rose\t\"\n3,rose\u00A0\n4,\u00A07\n", Map.of()))
        .containsExactly("rose 1.0", "rose 2.0", "rose 3.0", "7.0 4.0");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read("b.csv", "x,kind\n1,rose\n2,\" \"\n", Map.of()))
        .withMessageContaining("A row has no kind");
  }

  @Test
  void anAccentStoredApartMakesNoClass() throws IOException {
    assertThat(read("a.csv", "x,kind\n1,rosé\n2,rose\u0301\n", Map.of()))
        .containsExactly("rosé 1.0", "rosé 2.0");
  }

  @Test
  void labelsThatDifferOnlyInCaseNeedADecision() throws IOException {
    String text = "x,kind\n1,rosé\n2,ROSÉ\n3,red\n";
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read("a.csv", text, Map.of()))
        .withMessageContainingAll("\"ROSÉ\" and \"rosé\"", "labelCase=ignore");
    assertThat(read("a.csv", text, Map.of("labelCase", "ignore")))
        .containsExactly("rosé 1.0", "rosé 2.0", "red 3.0");
    assertThat(read("a.csv", text, Map.of("labelCase", "keep")))
        .containsExactly("rosé 1.0", "ROSÉ 2.0", "red 3.0");
  }

  @Test
  void javasSuffixesDoNotMakeNumbers() throws IOException {
    assertThat(read("a.csv", "x,room\n1,1D\n2,1F\n", Map.of())).containsExactly("1D 1.0", "1F 2.0");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read("b.csv", "x,kind\n3d,a\n", Map.of()))
        .withMessageContaining("The column x has \"3d\"");
  }
}
