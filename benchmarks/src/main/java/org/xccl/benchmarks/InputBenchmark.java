package org.xccl.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.StorageLevel;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclJob;

/** Times storing a job's input, beside Spark caching the same rows, and one epoch over it. */
public final class InputBenchmark {
  static final List<String> INPUTS =
      List.of("arrays of 10", "arrays of 1,000", "an RDD of Rows", "a DataFrame");

  private static final int RANKS = 2;
  private static final int PARTITIONS = 4;
  private static final int ROWS = 1_000_000;
  private static final int TURNS = 9;

  private InputBenchmark() {}

  public static void main(String[] args) throws IOException {
    try (SparkSession session =
        SparkSession.builder().config(SparkBenchmark.cluster(RANKS)).getOrCreate()) {
      JavaSparkContext spark = JavaSparkContext.fromSparkContext(session.sparkContext());
      measure(INPUTS.get(0), numbers(spark, ROWS).map(row -> filled(10, row)));
      measure(INPUTS.get(1), numbers(spark, ROWS / 50).map(row -> filled(1000, row)));
      measure(
          INPUTS.get(2),
          numbers(spark, ROWS)
              .map(row -> RowFactory.create(row, "row " + row, Vectors.dense(filled(10, row)))));
      Dataset<Row> frame =
          session
              .range(0, ROWS, 1, PARTITIONS)
              .selectExpr("id", "string(id)", "rand(1)", "array_repeat(rand(2), 4)");
      measure(INPUTS.get(3), SparkXccl.over(frame), frame.toJavaRDD());
      print("xccl", "epoch, cached, " + INPUTS.get(3), epochMicros(SparkXccl.over(frame.cache())));
    }
  }

  private static JavaRDD<Integer> numbers(JavaSparkContext spark, int count) {
    return spark
        .parallelize(IntStream.range(0, PARTITIONS).boxed().toList(), PARTITIONS)
        .flatMap(unused -> IntStream.range(0, count / PARTITIONS).iterator());
  }

  private static double[] filled(int length, int row) {
    double[] values = new double[length];
    for (int i = 0; i < length; i++) {
      values[i] = Math.sqrt(row + i);
    }
    return values;
  }

  private static <T> void measure(String input, JavaRDD<T> rows) {
    measure(input, SparkXccl.over(rows), rows);
    print("xccl", "epoch, cached, " + input, epochMicros(SparkXccl.over(rows.cache())));
    rows.unpersist(true);
  }

  private static <T> void measure(String input, XcclJob<T> job, JavaRDD<T> rows) {
    double[] ours = new double[TURNS];
    double[] sparks = new double[TURNS];
    for (int turn = -3; turn < TURNS; turn++) {
      ours[Math.max(0, turn)] = SparkBenchmark.micros(() -> job.ranks(RANKS).run((comm, own) -> 0));
      JavaRDD<T> copy = rows.map(row -> row).persist(StorageLevel.MEMORY_AND_DISK());
      sparks[Math.max(0, turn)] = SparkBenchmark.micros(copy::count);
      copy.unpersist(true);
    }
    print("xccl", "storing, " + input, Timing.median(ours));
    print("spark", "storing, " + input, Timing.median(sparks));
    print("xccl", "epoch, " + input, epochMicros(job));
  }

  private static <T> double epochMicros(XcclJob<T> job) {
    return job.ranks(RANKS)
        .runForRoot((comm, rows) ->
            Timing.median(
                DoubleStream.generate(() ->
                        SparkBenchmark.micros(() -> {
                          rows.forEach(Objects::requireNonNull);
                          comm.barrier();
                        }))
                    .limit(4 * TURNS)
                    .toArray()));
  }

  private static void print(String peer, String work, double micros) {
    new Measurement(peer, RANKS, work, 0, micros).print();
  }
}
