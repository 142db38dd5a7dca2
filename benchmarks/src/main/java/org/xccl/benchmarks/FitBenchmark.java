package org.xccl.benchmarks;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.xccl.ml.internals.Netlib;

/**
 * Times whole {@code fit} calls, MLlib's and ours, on the same cached DataFrame and cluster. It
 * prints a JSON line for each case whose name the argument matches, and fails if our loss is worse.
 *
 * <p>Each side first fits a few iterations to warm up. Its time is then the median of as many fits
 * as start within a few seconds.
 */
public final class FitBenchmark {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int WARM_UP_ITERATIONS = 5;
  private static final double SECONDS_PER_SIDE = 4;

  private record Side(double seconds, int runs, int iterations, double loss) {}

  private FitBenchmark() {}

  public static void main(String[] args) {
    Pattern wanted = Pattern.compile(args.length > 0 ? args[0] : "");
    Map<FitData, List<FitCase>> cases =
        FitCase.all().stream()
            .filter(each -> wanted.matcher(each.name()).find())
            .collect(groupingBy(FitCase::data, LinkedHashMap::new, toList()));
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
    String blas = blas(spark);
    List<String> worse = new ArrayList<>();
    cases.forEach(
        (source, onIt) -> {
          Dataset<Row> data = source.cache(spark);
          for (FitCase each : onIt) {
            ObjectNode line = compare(each, data).put("blas", blas).put("spark", spark.version());
            System.out.println(line);
            if (!line.get("lossOk").asBoolean()) {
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

  /** The one that MLlib and we get in an executor: JNIBLAS is native. */
  private static String blas(SparkSession spark) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext())
        .parallelize(Collections.singletonList(0), 1)
        .map(unused -> Netlib.blas().getClass().getSimpleName())
        .first();
  }

  private static ObjectNode compare(FitCase fit, Dataset<Row> data) {
    Side mllib = measure(fit.mllib(), data);
    Side xccl = measure(fit.xccl(), data);
    ObjectNode line = JSON.createObjectNode();
    line.put("case", fit.name()).put("speedup", mllib.seconds / xccl.seconds);
    line.putPOJO("mllib", mllib).putPOJO("xccl", xccl);
    line.put("lossOk", xccl.loss <= mllib.loss * (1 + fit.slack()));
    line.put("rows", fit.data().rows).put("features", fit.data().features);
    return line.putPOJO("params", new TreeMap<>(fit.params()));
  }

  private static Side measure(Estimator<?> estimator, Dataset<Row> data) {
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
    Collections.sort(times);
    double median = (times.get((times.size() - 1) / 2) + times.get(times.size() / 2)) / 2;
    return new Side(median, times.size(), FitLoss.iterations(model), FitLoss.of(model, data));
  }
}
