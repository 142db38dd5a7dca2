package org.xccl.examples;

import static org.xccl.ElementType.FLOAT32;
import static org.xccl.examples.BreastCancer.FEATURES;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.XcclStream;
import org.xccl.job.SparkXccl;

/**
 * The logistic regression again, with the rows, the gradient and the weights in GPU memory. Every
 * step's kernels and all-reduce go on one stream, and the host waits only once, after the last.
 */
final class DeviceGradientExample {
  /** Floats, after hundreds of steps, against doubles. */
  private static final double TOLERANCE = 1e-3;

  private DeviceGradientExample() {}

  static void run(JavaSparkContext spark) {
    if (!SparkXccl.over(spark.emptyRDD()).runForRoot((comm, none) -> comm.device().isPresent())) {
      System.out.println("This example needs a GPU, and the executors have none.");
      return;
    }
    List<double[]> rows = BreastCancer.load();
    JavaRDD<double[]> data = BreastCancer.distribute(spark, rows);
    int total = rows.size();
    float[] model = SparkXccl.over(data).runForRoot((comm, own) -> train(comm, own, total));

    double[] reference =
        LogisticRegressionExample.withAllReduce(
            SparkXccl.over(data), LogisticRegressionExample.STEPS);
    double difference =
        IntStream.range(0, FEATURES)
            .mapToDouble(i -> Math.abs(model[i] - reference[i]))
            .max()
            .orElseThrow();
    System.out.printf("Largest difference from the weights computed in Java: %.1e%n", difference);
    if (Double.isNaN(difference) || difference > TOLERANCE) {
      throw new IllegalStateException("The two models differ");
    }
  }

  /** The buffers are freed when the task ends. */
  private static float[] train(Communicator comm, Iterable<double[]> own, int total)
      throws IOException {
    float[] table = flatten(own);
    int count = table.length / (FEATURES + 1);
    XcclBuffer rows = comm.allocate(FLOAT32, table.length);
    XcclBuffer weights = comm.allocate(FLOAT32, FEATURES);
    XcclBuffer residuals = comm.allocate(FLOAT32, count);
    XcclBuffer gradient = comm.allocate(FLOAT32, FEATURES);
    rows.copyFrom(XcclBuffer.of(table));
    float keep = (float) (1 - LogisticRegressionExample.RATE * LogisticRegressionExample.PENALTY);
    float rate = (float) (LogisticRegressionExample.RATE / total);
    try (Kernels kernels = new Kernels("logistic.ptx");
        XcclStream stream = comm.newStream()) {
      for (int step = 0; step < LogisticRegressionExample.STEPS; step++) {
        kernels.launch("residuals", count, stream, rows, weights, residuals, count, FEATURES);
        kernels.launch("gradient", FEATURES, stream, rows, residuals, gradient, count, FEATURES);
        comm.allReduce(gradient, gradient, ReduceOp.SUM, stream);
        kernels.launch("descend", FEATURES, stream, weights, gradient, FEATURES, keep, rate);
      }
      stream.synchronize();
    }
    float[] model = new float[FEATURES];
    XcclBuffer.of(model).copyFrom(weights);
    return model;
  }

  private static float[] flatten(Iterable<double[]> rows) {
    List<double[]> list = new ArrayList<>();
    rows.forEach(list::add);
    float[] table = new float[list.size() * (FEATURES + 1)];
    for (int i = 0; i < table.length; i++) {
      table[i] = (float) list.get(i / (FEATURES + 1))[i % (FEATURES + 1)];
    }
    return table;
  }
}
