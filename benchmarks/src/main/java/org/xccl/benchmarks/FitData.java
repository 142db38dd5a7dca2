package org.xccl.benchmarks;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** The benchmark's data sets. All but Fashion-MNIST are synthetic, from fixed seeds. */
enum FitData {
  SMALL(1_000, 20, correlated(2)),
  DENSE(200_000, 100, correlated(2)),
  REGRESSION(200_000, 100, correlated(0)),
  TEN_CLASSES(60_000, 256, correlated(10)),
  SPARSE(200_000, 1_000_000, FitData::sparse),
  BLOBS(200_000, 100, FitData::blobs),
  /** The training images, by Zalando Research, as Debian's dataset-fashion-mnist installs them. */
  FASHION(60_000, 784, FitData::fashion);

  private static final int PARTITIONS = 2;

  private interface Source extends Serializable {
    Iterator<Row> rows(int first, int count, int features) throws IOException;
  }

  final int rows;
  final int features;

  @SuppressWarnings("ImmutableEnumChecker") // each is a function without state
  private final Source source;

  FitData(int rows, int features, Source source) {
    this.rows = rows;
    this.features = features;
    this.source = source;
  }

  static Path fashionFolder() {
    return Path.of("/usr/share/datasets/fashion-mnist");
  }

  boolean isInstalled() {
    return this != FASHION || Files.isDirectory(fashionFolder());
  }

  Dataset<Row> cache(SparkSession spark) {
    int each = rows / PARTITIONS;
    var all =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(
                new ArrayList<>(IntStream.range(0, PARTITIONS).boxed().toList()), PARTITIONS)
            .flatMap(part -> source.rows(part * each, each, features));
    StructType schema =
        new StructType()
            .add("label", DataTypes.DoubleType)
            .add("features", SQLDataTypes.VectorType());
    Dataset<Row> frame = spark.createDataFrame(all, schema).cache();
    frame.count();
    return frame;
  }

  /**
   * Each feature follows the one before, as neighbouring measurements do. The label is a noisy
   * linear score, or with classes the highest of as many scores.
   */
  private static Source correlated(int classes) {
    return (first, count, features) -> {
      double[][] truth = gaussians(Math.max(1, classes), features);
      SplittableRandom random = new SplittableRandom(first);
      return IntStream.range(0, count)
          .mapToObj(unused -> {
            double[] x = new double[features];
            Arrays.setAll(x, j -> (j == 0 ? 0 : 0.9 * x[j - 1]) + random.nextGaussian());
            double best = Double.NEGATIVE_INFINITY;
            double label = 0;
            for (int k = 0; k < truth.length; k++) {
              double score = random.nextGaussian();
              for (int j = 0; j < features; j++) {
                score += truth[k][j] * x[j] / Math.sqrt(features);
              }
              label = score > best ? k : label;
              best = Math.max(best, score);
            }
            return RowFactory.create(classes == 0 ? best : label, Vectors.dense(x));
          })
          .iterator();
    };
  }

  /** About 50 values in a row, with the low features the most common, as words are. */
  private static Iterator<Row> sparse(int first, int count, int features) {
    double[] truth = gaussians(1, features)[0];
    SplittableRandom random = new SplittableRandom(first);
    return IntStream.range(0, count)
        .mapToObj(unused -> {
          int[] indices =
              random
                  .doubles(50)
                  .mapToInt(share -> (int) (features * share * share * share))
                  .sorted()
                  .distinct()
                  .toArray();
          double[] values = random.doubles(indices.length, 0.5, 1.5).toArray();
          double score = random.nextGaussian();
          for (int i = 0; i < indices.length; i++) {
            score += truth[indices[i]] * values[i];
          }
          return RowFactory.create(
              score > 0 ? 1.0 : 0.0, Vectors.sparse(features, indices, values));
        })
        .iterator();
  }

  /** 64 clusters that overlap. */
  private static Iterator<Row> blobs(int first, int count, int features) {
    double[][] centres = gaussians(64, features);
    SplittableRandom random = new SplittableRandom(first);
    return IntStream.range(0, count)
        .mapToObj(unused -> {
          int cluster = random.nextInt(centres.length);
          double[] x = new double[features];
          Arrays.setAll(x, j -> centres[cluster][j] + 2 * random.nextGaussian());
          return RowFactory.create((double) cluster, Vectors.dense(x));
        })
        .iterator();
  }

  private static double[][] gaussians(int count, int length) {
    SplittableRandom random = new SplittableRandom(-1);
    double[][] values = new double[count][length];
    for (double[] each : values) {
      Arrays.setAll(each, j -> random.nextGaussian());
    }
    return values;
  }

  private static Iterator<Row> fashion(int first, int count, int features) throws IOException {
    byte[] pixels = idx("train-images-idx3-ubyte.gz", 16 + first * features, count * features);
    byte[] labels = idx("train-labels-idx1-ubyte.gz", 8 + first, count);
    return IntStream.range(0, count)
        .mapToObj(row -> {
          double[] x = new double[features];
          Arrays.setAll(x, j -> Byte.toUnsignedInt(pixels[row * features + j]) / 255.0);
          return RowFactory.create((double) labels[row], Vectors.dense(x));
        })
        .iterator();
  }

  private static byte[] idx(String file, int offset, int length) throws IOException {
    try (InputStream in =
        new GZIPInputStream(Files.newInputStream(fashionFolder().resolve(file)))) {
      in.skipNBytes(offset);
      return in.readNBytes(length);
    }
  }
}
