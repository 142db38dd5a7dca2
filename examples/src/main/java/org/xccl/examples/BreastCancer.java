package org.xccl.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.job.SparkXccl;

/**
 * The Wisconsin breast cancer data; see breast-cancer.NOTICE. A row holds the standardised
 * features, a constant 1 for the intercept, and last the label, 0 or 1.
 */
final class BreastCancer {
  static final int FEATURES = 31;

  private BreastCancer() {}

  static List<double[]> load() {
    try (InputStream csv =
        requireNonNull(BreastCancer.class.getResourceAsStream("breast-cancer.csv"))) {
      List<double[]> rows =
          new String(csv.readAllBytes(), UTF_8).lines().map(BreastCancer::parse).toList();
      for (int feature = 0; feature < FEATURES - 1; feature++) {
        standardise(rows, feature);
      }
      System.out.println(
          "Data: Wisconsin breast cancer (Wolberg, Street and Mangasarian), "
              + rows.size()
              + " rows, "
              + (FEATURES - 1)
              + " features");
      return rows;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static double label(double[] row) {
    return row[FEATURES];
  }

  /** Caches rows in every executor, and prints where a job over them runs. */
  static JavaRDD<double[]> distribute(JavaSparkContext spark, List<double[]> rows) {
    List<String> ranks =
        SparkXccl.over(spark.emptyRDD())
            .run((comm, none) -> comm.backend().name() + " over " + comm.transport());
    System.out.println("Backend: " + ranks.get(0) + ", " + ranks.size() + " ranks");
    JavaRDD<double[]> data = spark.parallelize(rows, ranks.size()).cache();
    data.count();
    return data;
  }

  private static double[] parse(String line) {
    double[] row =
        Arrays.copyOf(
            Stream.of(line.split(",", -1)).mapToDouble(Double::parseDouble).toArray(),
            FEATURES + 1);
    row[FEATURES] = row[FEATURES - 1];
    row[FEATURES - 1] = 1;
    return row;
  }

  private static void standardise(List<double[]> rows, int feature) {
    double mean = rows.stream().mapToDouble(row -> row[feature]).average().orElseThrow();
    double variance =
        rows.stream().mapToDouble(row -> Math.pow(row[feature] - mean, 2)).average().orElseThrow();
    rows.forEach(row -> row[feature] = (row[feature] - mean) / Math.sqrt(variance));
  }
}
