package org.xccl.examples;

import static java.util.Objects.requireNonNull;
import static org.xccl.examples.BreastCancer.FEATURES;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.ReduceOp;
import org.xccl.job.Progress;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;

/**
 * Gradient descent written twice. With spark-xccl the loop runs inside the ranks, which all-reduce
 * the gradient. With {@code treeAggregate} it runs on the driver, as one Spark job for each step.
 */
final class LogisticRegressionExample {
  static final int STEPS = 300;
  private static final int WARM_UP_STEPS = 20;
  static final double RATE = 0.5;
  static final double PENALTY = 0.01;

  // After the gradient, the sums hold the loss and the row count.
  private static final int LOSS = FEATURES;
  private static final int ROWS = FEATURES + 1;

  private LogisticRegressionExample() {}

  static void run(JavaSparkContext spark) {
    List<double[]> rows = BreastCancer.load();
    Map<Boolean, List<double[]>> split =
        IntStream.range(0, rows.size())
            .boxed()
            .collect(
                Collectors.partitioningBy(
                    i -> i % 5 == 0, Collectors.mapping(rows::get, Collectors.toList())));
    List<double[]> heldOut = requireNonNull(split.get(true));
    JavaRDD<double[]> training = BreastCancer.distribute(spark, requireNonNull(split.get(false)));
    withTreeAggregate(training, WARM_UP_STEPS);
    withAllReduce(SparkXccl.over(training), WARM_UP_STEPS);

    long start = System.nanoTime();
    double[] model =
        withAllReduce(SparkXccl.over(training).onProgress(LogisticRegressionExample::print), STEPS);
    double ours = (System.nanoTime() - start) / 1e9;
    long right =
        heldOut.stream()
            .filter(row -> (margin(model, row) > 0) == (BreastCancer.label(row) == 1))
            .count();
    System.out.printf(
        "Accuracy on %d held-out rows: %.1f%%%n", heldOut.size(), 100.0 * right / heldOut.size());

    System.out.println("Running the same " + STEPS + " steps on treeAggregate");
    start = System.nanoTime();
    double[] reference = withTreeAggregate(training, STEPS);
    double theirs = (System.nanoTime() - start) / 1e9;
    double difference =
        IntStream.range(0, FEATURES)
            .mapToDouble(i -> Math.abs(model[i] - reference[i]))
            .max()
            .orElseThrow();
    System.out.printf(
        "spark-xccl     %7.3f s%ntreeAggregate  %7.3f s, %.0f times as long%n",
        ours, theirs, theirs / ours);
    System.out.printf("Largest difference between the models' weights: %.1e%n", difference);
    if (Double.isNaN(difference) || difference > 1e-9) {
      throw new IllegalStateException("The two models differ");
    }
  }

  static double[] withAllReduce(XcclJob<double[]> job, int steps) {
    return job.runForRoot((comm, rows) -> {
      double[] weights = new double[FEATURES];
      for (int step = 1; step <= steps; step++) {
        double[] sums = new double[ROWS + 1];
        for (double[] row : rows) {
          addGradient(sums, weights, row);
        }
        comm.allReduce(sums, ReduceOp.SUM);
        descend(weights, sums);
        if (comm.rank() == 0 && (step == 1 || step % 50 == 0)) {
          XcclContext.get().report(step, Map.of("loss", sums[LOSS] / sums[ROWS]));
        }
      }
      return weights;
    });
  }

  private static double[] withTreeAggregate(JavaRDD<double[]> data, int steps) {
    double[] weights = new double[FEATURES];
    for (int step = 1; step <= steps; step++) {
      descend(
          weights,
          data.treeAggregate(
              new double[ROWS + 1],
              (sums, row) -> addGradient(sums, weights, row),
              LogisticRegressionExample::add));
    }
    return weights;
  }

  private static double[] addGradient(double[] sums, double[] weights, double[] row) {
    double probability = 1 / (1 + Math.exp(-margin(weights, row)));
    double label = BreastCancer.label(row);
    for (int i = 0; i < FEATURES; i++) {
      sums[i] += (probability - label) * row[i];
    }
    sums[LOSS] -= Math.log(label == 1 ? probability : 1 - probability);
    sums[ROWS]++;
    return sums;
  }

  private static void descend(double[] weights, double[] sums) {
    for (int i = 0; i < FEATURES; i++) {
      weights[i] -= RATE * (sums[i] / sums[ROWS] + PENALTY * weights[i]);
    }
  }

  private static double margin(double[] weights, double[] row) {
    double margin = 0;
    for (int i = 0; i < FEATURES; i++) {
      margin += weights[i] * row[i];
    }
    return margin;
  }

  private static double[] add(double[] sums, double[] more) {
    Arrays.setAll(sums, i -> sums[i] + more[i]);
    return sums;
  }

  private static void print(Progress progress) {
    System.out.printf("  step %3d  loss %.4f%n", progress.step(), progress.metrics().get("loss"));
  }
}
