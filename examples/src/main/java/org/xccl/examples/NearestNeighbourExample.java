package org.xccl.examples;

import static org.xccl.examples.BreastCancer.FEATURES;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.job.SparkXccl;

/**
 * Leave-one-out nearest-neighbour classification. The ranks all-gather their rows, each labels its
 * own from the whole set, and an all-reduce counts how many were right.
 */
final class NearestNeighbourExample {
  private static final int WIDTH = FEATURES + 1;
  private static final int NEIGHBOURS = 5;

  private NearestNeighbourExample() {}

  static void run(JavaSparkContext spark) {
    List<double[]> rows = BreastCancer.load();
    JavaRDD<double[]> data = BreastCancer.distribute(spark, rows);
    long right = SparkXccl.over(data).runForRoot(NearestNeighbourExample::classify);
    System.out.printf(
        "Accuracy of %d nearest neighbours, leaving each row out: %.1f%%%n",
        NEIGHBOURS, 100.0 * right / rows.size());

    double[] gathered = SparkXccl.allGather(data);
    if (right != countRight(gathered, 0, rows.size())) {
      throw new IllegalStateException("The driver counts differently");
    }
    System.out.println(
        "SparkXccl.allGather brought "
            + gathered.length
            + " values to the driver, which gets the same accuracy alone");
  }

  private static long classify(Communicator comm, Iterable<double[]> rows) {
    double[] own =
        StreamSupport.stream(rows.spliterator(), false).flatMapToDouble(Arrays::stream).toArray();
    long[] counts = new long[comm.size()];
    comm.allGather(XcclBuffer.of(new long[] {own.length}), XcclBuffer.of(counts));
    double[] all = new double[(int) Arrays.stream(counts).sum()];
    comm.allGather(XcclBuffer.of(own), XcclBuffer.of(all), counts);

    int first = (int) Arrays.stream(counts, 0, comm.rank()).sum() / WIDTH;
    long[] right = {countRight(all, first, first + own.length / WIDTH)};
    comm.allReduce(right, ReduceOp.SUM);
    return right[0];
  }

  private static long countRight(double[] all, int from, int to) {
    return IntStream.range(from, to).filter(row -> vote(all, row) == label(all, row)).count();
  }

  private static long vote(double[] all, int row) {
    double[] distances =
        IntStream.range(0, all.length / WIDTH)
            .mapToDouble(other -> distance(all, row, other))
            .toArray();
    return Math.round(
        IntStream.range(0, distances.length)
            .filter(other -> other != row)
            .boxed()
            .sorted(Comparator.comparingDouble(other -> distances[other]))
            .limit(NEIGHBOURS)
            .mapToLong(other -> label(all, other))
            .average()
            .orElseThrow());
  }

  private static double distance(double[] all, int a, int b) {
    double sum = 0;
    for (int i = 0; i < FEATURES; i++) {
      sum += Math.pow(all[a * WIDTH + i] - all[b * WIDTH + i], 2);
    }
    return sum;
  }

  private static long label(double[] all, int row) {
    return Math.round(all[row * WIDTH + FEATURES]);
  }
}
