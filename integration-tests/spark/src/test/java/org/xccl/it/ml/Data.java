package org.xccl.it.ml;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.xccl.it.TestCluster;

/**
 * Rows to fit, with the columns label, features and weight. The resource NOTICE credits the real
 * data sets.
 */
record Data(String name, List<Point> points) {
  record Point(Double label, Vector features, Double weight) {
    Point with(Vector other) {
      return new Point(label, other, weight);
    }

    Point labelled(double other) {
      return new Point(other, features, weight);
    }

    Point weighing(double other) {
      return new Point(label, features, other);
    }
  }

  static Path resource(String name) {
    return TestCluster.checkout()
        .resolve("integration-tests/spark/src/test/resources/org/xccl/it/ml")
        .resolve(name);
  }

  static Point point(double label, double... features) {
    return new Point(label, Vectors.dense(features), 1.0);
  }

  static Data of(Point... points) {
    return new Data("given", List.of(points));
  }

  static Data cancer() {
    return csv(
        TestCluster.checkout()
            .resolve("examples/src/main/resources/org/xccl/examples/breast-cancer.csv"));
  }

  /** Three of its columns are constant. */
  static Data digits() {
    return csv(resource("digits.csv.gz"));
  }

  static Data wine() {
    return csv(resource("wine.csv"));
  }

  static Data diabetes() {
    return csv(resource("diabetes.csv"));
  }

  /** Its vectors are sparse. */
  static Data heart() {
    List<Point> points = new ArrayList<>();
    for (String line : lines(resource("heart_scale.libsvm"))) {
      String[] words = line.trim().split("[ :]", -1);
      double[] values = new double[13];
      for (int i = 1; i < words.length; i += 2) {
        values[Integer.parseInt(words[i]) - 1] = Double.parseDouble(words[i + 1]);
      }
      points.add(point(words[0].equals("+1") ? 1 : 0).with(Vectors.dense(values).toSparse()));
    }
    return new Data("heart", points).withRandomWeights();
  }

  /**
   * Random rows whose labels come from a linear model with noise. The features are not centred, and
   * differ in scale.
   *
   * @param stored how many values each row stores; if that is fewer than the features, the row is
   *     sparse
   * @param classes the number of classes, or 0 for a numeric label
   */
  static Data random(int rows, int features, int stored, int classes) {
    Random random = new Random(31L * rows + features);
    double[][] truth = new double[Math.max(1, classes)][];
    Arrays.setAll(truth, k -> random.doubles(features, -1, 1).toArray());
    List<Point> points = new ArrayList<>();
    for (int row = 0; row < rows; row++) {
      int[] indices = random.ints(0, features).distinct().limit(stored).sorted().toArray();
      double[] scores = new double[truth.length];
      Arrays.setAll(scores, k -> random.nextGaussian());
      double[] values = new double[stored];
      for (int i = 0; i < stored; i++) {
        double value = random.nextGaussian();
        values[i] = (value + 0.5) * (1 + indices[i] % 4);
        for (int k = 0; k < truth.length; k++) {
          scores[k] += truth[k][indices[i]] * value;
        }
      }
      int best = Vectors.dense(scores).argmax();
      Vector vector = Vectors.sparse(features, indices, values);
      points.add(
          point(classes == 0 ? 5 + scores[0] : best)
              .with(stored == features ? vector.toDense() : vector));
    }
    return new Data("random %s x %s, %s stored".formatted(rows, features, stored), points)
        .withRandomWeights();
  }

  private static Data csv(Path file) {
    List<Point> points = new ArrayList<>();
    for (String line : lines(file)) {
      double[] cells = Stream.of(line.split(",", -1)).mapToDouble(Double::parseDouble).toArray();
      points.add(point(cells[cells.length - 1], Arrays.copyOf(cells, cells.length - 1)));
    }
    return new Data(file.getFileName().toString(), points).withRandomWeights();
  }

  private static List<String> lines(Path file) {
    try (InputStream raw = Files.newInputStream(file);
        InputStream in = file.toString().endsWith(".gz") ? new GZIPInputStream(raw) : raw) {
      return new String(in.readAllBytes(), UTF_8).lines().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Gives the rows random weights. One weight in ten is 0, including the first row's. */
  private Data withRandomWeights() {
    Random random = new Random(7);
    return new Data(
        name,
        IntStream.range(0, points.size())
            .mapToObj(i -> points.get(i).weighing(i % 10 == 0 ? 0 : 3 * random.nextDouble()))
            .toList());
  }

  Data map(UnaryOperator<Point> change) {
    return new Data(name, points.stream().map(change).toList());
  }

  /** Makes about half of the rows sparse. */
  Data mixed() {
    Random random = new Random(3);
    return new Data(name + ", mixed", points)
        .map(p -> p.with(random.nextBoolean() ? p.features.toSparse() : p.features.toDense()));
  }

  Data withColumn(double constant) {
    return new Data(name + " and a constant", points)
        .map(point -> {
          double[] longer = Arrays.copyOf(point.features.toArray(), point.features.size() + 1);
          longer[longer.length - 1] = constant;
          return point.with(Vectors.dense(longer));
        });
  }

  Dataset<Row> on(TestCluster cluster) {
    return on(cluster, 2);
  }

  Dataset<Row> on(TestCluster cluster, int partitions) {
    List<Row> rows = new ArrayList<>();
    points.forEach(point -> rows.add(RowFactory.create(point.label, point.features, point.weight)));
    StructType schema =
        new StructType()
            .add("label", DataTypes.DoubleType)
            .add("features", SQLDataTypes.VectorType())
            .add("weight", DataTypes.DoubleType);
    return cluster
        .session()
        .createDataFrame(cluster.context().parallelize(rows, partitions), schema);
  }

  @Override
  public String toString() {
    return name;
  }
}
