package org.xccl.benchmarks;

import static java.util.Objects.requireNonNull;

import java.nio.DoubleBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.xccl.ReduceOp;
import org.xccl.job.SparkXccl;

/** Times whole jobs beside Spark's own way to do the same, on cached input and two executors. */
public final class SparkBenchmark {
  private static final int RANKS = 2;
  private static final int[] SIZES = {4 << 10, 1 << 20, 16 << 20, 128 << 20};

  private SparkBenchmark() {}

  static SparkConf cluster(int executors) {
    return new SparkConf()
        .setMaster("local-cluster[" + executors + ",1,3072]")
        .setAppName("benchmark")
        .set("spark.executor.memory", "3g")
        .set("spark.ui.enabled", "false");
  }

  public static void main(String[] args) {
    try (JavaSparkContext spark = new JavaSparkContext(cluster(RANKS))) {
      SparkXccl.over(spark.emptyRDD())
          .ranks(RANKS)
          .run((comm, rows) -> 0); // waits for the executors
      emptyJobs(spark);
      for (int bytes : SIZES) {
        int length = bytes / Double.BYTES;
        JavaRDD<double[]> vectors =
            spark
                .parallelize(List.of(1, 2), RANKS)
                .map(seed -> new Random(seed).doubles(length).toArray())
                .cache();
        vectors.count();
        reductions(spark, vectors, bytes);
        vectors.unpersist(true);
      }
    }
  }

  private static void emptyJobs(JavaSparkContext spark) {
    JavaRDD<Integer> uncached = spark.parallelize(List.of(1, 2), RANKS);
    JavaRDD<Integer> cached = uncached.map(row -> row).cache();
    for (JavaRDD<Integer> data : List.of(uncached, cached)) {
      compare(
          "empty run, " + (cached.equals(data) ? "cached" : "uncached") + " input",
          0,
          () -> SparkXccl.over(data).run((comm, rows) -> 0),
          () -> data.map(row -> 0).collect());
    }
  }

  private static void reductions(JavaSparkContext spark, JavaRDD<double[]> vectors, int bytes) {
    int length = bytes / Double.BYTES;
    compare(
        "allReduce",
        bytes,
        () -> SparkXccl.allReduce(vectors, ReduceOp.SUM),
        () -> vectors.treeReduce((a, b) -> add(a.clone(), b)));
    compare(
        "aggregate",
        bytes,
        () -> SparkXccl.over(vectors).aggregate(length, SparkBenchmark::add),
        () -> vectors.treeReduce((a, b) -> add(a.clone(), b)));
    compare(
        "allGather",
        bytes,
        () -> SparkXccl.allGather(vectors),
        () -> {
          DoubleBuffer all = DoubleBuffer.allocate(RANKS * length);
          vectors.collect().forEach(all::put);
          return all.array();
        });
    double[] model = new Random(0).doubles(length).toArray();
    double sparks =
        medianMicros(
            bytes,
            () -> {
              Broadcast<double[]> weights = spark.broadcast(model);
              vectors.treeAggregate(
                  null,
                  (double[] sums, double[] row) -> add(weights.value().clone(), row),
                  (a, b) -> a == null ? b : b == null ? a : add(a, b));
              weights.destroy(false);
            });
    double ours =
        SparkXccl.over(vectors)
            .runForRoot((comm, rows) -> {
              double[] row = rows.iterator().next();
              double[] gradient = new double[length];
              return Timing.microsPerCall(
                  comm,
                  bytes,
                  () -> {
                    System.arraycopy(row, 0, gradient, 0, length);
                    comm.allReduce(gradient, ReduceOp.SUM);
                  });
            });
    new Measurement("spark", RANKS, "loop step", bytes, sparks).print();
    new Measurement("xccl", RANKS, "loop step", bytes, ours).print();
  }

  private static double[] add(double[] into, double[] more) {
    for (int i = 0; i < into.length; i++) {
      into[i] += more[i];
    }
    return into;
  }

  /** Takes turns, so that both meet the same noise and the same state of the JIT compiler. */
  private static void compare(
      String work, int bytes, Supplier<Object> ours, Supplier<Object> sparks) {
    if (!Objects.deepEquals(ours.get(), sparks.get())) {
      throw new AssertionError(work + " differs from Spark's result");
    }
    int turns = turnsFor(bytes);
    double[] xccl = new double[turns];
    double[] spark = new double[turns];
    for (int turn = -turns / 2; turn < turns; turn++) {
      xccl[Math.max(0, turn)] = micros(() -> requireNonNull(ours.get()));
      spark[Math.max(0, turn)] = micros(() -> requireNonNull(sparks.get()));
    }
    new Measurement("xccl", RANKS, work, bytes, Timing.median(xccl)).print();
    new Measurement("spark", RANKS, work, bytes, Timing.median(spark)).print();
  }

  private static double medianMicros(int bytes, Runnable work) {
    return Timing.median(
        DoubleStream.generate(() -> micros(work)).limit(turnsFor(bytes)).toArray());
  }

  private static int turnsFor(int bytes) {
    return bytes == 0 ? 201 : bytes <= 1 << 20 ? 31 : bytes <= 16 << 20 ? 15 : 7;
  }

  static double micros(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e3;
  }
}
