package org.xccl.benchmarks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.xccl.ml.shim.Netlib;

/**
 * Times whole {@code fit} calls, MLlib's and ours, on the same cached DataFrame and cluster. It
 * prints measurements for each case whose name the argument matches, and fails if our loss is
 * worse.
 *
 * <p>Each side first fits a few iterations to warm up. Its time is then the median of as many fits
 * as start within a few seconds.
 */
public final class FitBenchmark {

  private static final int WARM_UP_ITERATIONS = 5;
  private static final double SECONDS_PER_SIDE = 4;

  private FitBenchmark() {}

  public static void main(String[] args) {
    Map<FitData, List<FitCase>> cases = FitCase.matching(args.length > 0 ? args[0] : "");
    if (cases.isEmpty()) {
      fail("No case matches. The cases: " + FitCase.all().stream().map(FitCase::name).toList());
    }
    if (!cases.keySet().stream().allMatch(FitData::isInstalled)) {
      fail("There is no " + FitData.fashionFolder() + ". Install dataset-fashion-mnist.");
    }
    SparkSession spark =
        SparkSession.builder()
            .master("local-cluster[2,1,3072]")
            .appName("fit benchmark")
            .config("spark.executor.memory", "3g")
            .config("spark.ui.enabled", false)
            // Otherwise the first executor to start may cache both partitions.
            .config("spark.scheduler.minRegisteredResourcesRatio", 1.0)
            .config("spark.cores.max", 2)
            .getOrCreate();
    System.err.println("The executors use " + blas(spark) + ".");
    List<String> worse = new ArrayList<>();
    cases.forEach((source, onIt) -> {
      Dataset<Row> data = source.cache(spark);
      for (FitCase each : onIt) {
        double theirs = measure("mllib", each.name(), each.mllib(), data);
        if (measure("xccl", each.name(), each.xccl(), data) > theirs * (1 + each.slack())) {
          worse.add(each.name());
        }
      }
      data.unpersist(true);
    });
    spark.stop();
    if (!worse.isEmpty()) {
      fail("Our loss is worse than MLlib's in " + worse);
    }
  }

  private static void fail(String message) {
    System.err.println(message);
    System.exit(1);
  }

  /** The one that we get in an executor: JNIBLAS is native. */
  private static String blas(SparkSession spark) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext())
        .parallelize(Collections.singletonList(0), 1)
        .map(unused -> Netlib.fastestBlas().getClass().getSimpleName())
        .first();
  }

  /** Prints one side's figures, and returns its loss. */
  private static double measure(
      String peer, String name, Estimator<?> estimator, Dataset<Row> data) {
    ParamMap brief = new ParamMap();
    if (estimator.hasParam("maxIter")) {
      brief.put(estimator.getParam("maxIter"), WARM_UP_ITERATIONS);
    }
    Model<?> model = estimator.fit(data, brief);
    List<Double> times = new ArrayList<>();
    for (double spent = 0; spent < SECONDS_PER_SIDE; spent += times.get(times.size() - 1)) {
      long start = System.nanoTime();
      model = estimator.fit(data);
      times.add((System.nanoTime() - start) / 1e9);
    }
    double loss = FitLoss.of(model, data);
    Map.of(
            "seconds",
            Timing.median(times.stream().mapToDouble(time -> time).toArray()),
            "iterations",
            (double) FitLoss.iterations(model),
            "loss",
            loss)
        .forEach((unit, value) -> new Measurement(peer, 2, unit + " of " + name, 0, value).print());
    return loss;
  }
}
