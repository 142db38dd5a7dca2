package org.xccl.benchmarks;

import java.util.List;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.job.SparkXccl;

/**
 * Times an empty job on each launcher, on an idle cluster and beside a long task, and prints a
 * table. A JVM holds one application at a time, so the launchers take turns, each beside Spark's
 * empty job.
 */
public final class LaunchBenchmark {
  private static final int ROUNDS = 2;
  private static final int WARM_UP_JOBS = 100;
  private static final int TIMED_JOBS = 101;

  private LaunchBenchmark() {}

  public static void main(String[] args) throws InterruptedException {
    System.out.println(
        "| launcher | an empty job, ms | Spark's, ms | ratio | beside a new long task, s | beside"
            + " an old one, s |");
    System.out.println("| --- | --: | --: | --: | --: | --: |");
    for (int round = 0; round < ROUNDS; round++) {
      measure(false);
      measure(true);
    }
  }

  private static void measure(boolean dynamic) throws InterruptedException {
    SparkConf conf =
        new SparkConf()
            .setMaster("local-cluster[2,1,1024]")
            .setAppName("launch benchmark")
            .set("spark.ui.enabled", "false")
            .set("spark.dynamicAllocation.enabled", Boolean.toString(dynamic))
            .set("spark.dynamicAllocation.shuffleTracking.enabled", "true")
            .set("spark.dynamicAllocation.minExecutors", "2");
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      SparkXccl.over(spark.emptyRDD()).ranks(2).run((comm, rows) -> 0);
      JavaRDD<Integer> cached = spark.parallelize(List.of(0, 1), 2).cache();
      double[] ours = new double[TIMED_JOBS];
      double[] sparks = new double[TIMED_JOBS];
      for (int i = 0; i < WARM_UP_JOBS + TIMED_JOBS; i++) {
        int at = Math.max(0, i - WARM_UP_JOBS);
        ours[at] = secondsOfEmptyJob(cached, 2);
        long start = System.nanoTime();
        cached.foreach(row -> {});
        sparks[at] = (System.nanoTime() - start) / 1e9;
      }
      var unused = spark.parallelize(List.of(0), 1).foreachAsync(row -> Thread.sleep(60_000));
      Thread.sleep(200);
      double besideNew = secondsOfEmptyJob(cached, 1);
      Thread.sleep(4000);
      System.out.printf(
          Locale.ROOT,
          "| %s | %.1f | %.1f | %.2f | %.2f | %.2f |%n",
          dynamic ? "roll call" : "barrier",
          1e3 * Timing.median(ours),
          1e3 * Timing.median(sparks),
          Timing.median(ours) / Timing.median(sparks),
          besideNew,
          secondsOfEmptyJob(cached, 1));
    }
  }

  private static double secondsOfEmptyJob(JavaRDD<Integer> rows, int expectedRanks) {
    long start = System.nanoTime();
    int ranks = SparkXccl.over(rows).run((comm, own) -> 0).size();
    if (ranks != expectedRanks) {
      throw new IllegalStateException("The job had " + ranks + " ranks, not " + expectedRanks);
    }
    return (System.nanoTime() - start) / 1e9;
  }
}
