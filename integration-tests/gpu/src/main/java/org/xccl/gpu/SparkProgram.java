package org.xccl.gpu;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclJobException;

/** A Spark driver that answers {@link Commands}. Its arguments are settings, as KEY=VALUE. */
final class SparkProgram {
  private static final int LENGTH = 10_000;

  private SparkProgram() {}

  public static void main(String[] args) {
    SparkConf conf = new SparkConf().setAppName("gpu-check").set("spark.ui.enabled", "false");
    Arrays.stream(args).map(each -> each.split("=", 2)).forEach(each -> conf.set(each[0], each[1]));
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      JavaRDD<double[]> vectors =
          spark
              .parallelize(IntStream.range(0, 100).boxed().toList(), 5)
              .map(row -> IntStream.range(0, LENGTH).mapToDouble(i -> row * i % 101).toArray());
      Commands.serve(words ->
          switch (words.get(0)) {
            case "main" -> mainJob(vectors);
            case "kill" -> killExecutor(vectors);
            default -> throw new IllegalArgumentException("There is no command " + words);
          });
    }
  }

  /** Answers with the number of ranks. */
  private static int mainJob(JavaRDD<double[]> vectors) {
    double[] expected = vectors.reduce(SparkProgram::add);
    expect(SparkXccl.allReduce(vectors, ReduceOp.SUM), expected, "SparkXccl.allReduce");
    expect(
        SparkXccl.allGather(vectors),
        vectors.collect().stream().flatMapToDouble(Arrays::stream).toArray(),
        "SparkXccl.allGather");
    List<double[]> onDevices =
        SparkXccl.over(vectors)
            .run((comm, rows) -> {
              double[] sums = new double[LENGTH];
              rows.forEach(row -> add(sums, row));
              XcclBuffer buffer = comm.allocate(ElementType.FLOAT64, LENGTH);
              if (!buffer.isDevice()) {
                throw new AssertionError("The job ran on the backend " + comm.backend());
              }
              buffer.copyFrom(XcclBuffer.of(sums));
              comm.allReduce(buffer, buffer, ReduceOp.SUM);
              XcclBuffer.of(sums).copyFrom(buffer);
              return sums;
            });
    onDevices.forEach(sums -> expect(sums, expected, "An all-reduce in device memory"));
    return onDevices.size();
  }

  /** Answers with the job's error. */
  private static String killExecutor(JavaRDD<double[]> vectors) {
    try {
      SparkXccl.over(vectors)
          .run((comm, rows) -> {
            comm.allReduce(new double[LENGTH], ReduceOp.SUM);
            if (comm.rank() == comm.size() - 1) {
              Runtime.getRuntime().halt(1);
            }
            XcclBuffer buffer = comm.allocate(ElementType.FLOAT64, LENGTH);
            comm.allReduce(buffer, buffer, ReduceOp.SUM, comm.newStream());
            return comm.rank();
          });
    } catch (XcclJobException e) {
      return String.valueOf(e.getMessage());
    }
    throw new AssertionError("A job succeeded although an executor died in it.");
  }

  private static double[] add(double[] sums, double[] more) {
    Arrays.setAll(sums, i -> sums[i] + more[i]);
    return sums;
  }

  /** The values are small integers, so the order of a sum changes nothing. */
  private static void expect(double[] actual, double[] expected, String what) {
    int at = Arrays.mismatch(actual, expected);
    if (at >= 0) {
      throw new AssertionError(what + " differs from Spark's own result at element " + at + ".");
    }
  }
}
