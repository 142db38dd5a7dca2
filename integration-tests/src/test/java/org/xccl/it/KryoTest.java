package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.xccl.ReduceOp;
import org.xccl.job.SparkXccl;

final class KryoTest {
  @RegisterExtension
  static final TestCluster CLUSTER =
      TestCluster.executors(2, 1)
          .with("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
          .with("spark.kryo.registrationRequired", "true")
          .with("spark.kryo.classesToRegister", Point.class.getName());

  /** Not {@link java.io.Serializable}. */
  static final class Point {
    long x;

    static Point at(long x) {
      Point point = new Point();
      point.x = x;
      return point;
    }
  }

  @Test
  void rowsAndResultsUseTheApplicationsSerializer() {
    // Nearly all rows are in two partitions, so some blocks cross between executors.
    JavaRDD<Point> points = CLUSTER.numbers(600, 6).filter(n -> n < 100 || n == 599).map(Point::at);
    List<Point> totals =
        SparkXccl.over(points)
            .run(
                (comm, rows) ->
                    Point.at(
                        Ranks.total(
                            comm, Ranks.list(rows).stream().map(point -> point.x).toList())));
    assertThat(totals).extracting(point -> point.x).containsExactly(5549L, 5549L);
    assertThat(SparkXccl.over(points).mapPartitions((comm, rows) -> rows.iterator()).count())
        .isEqualTo(101);
  }

  @Test
  void ourOwnWorkNeedsNoClassRegistered() {
    JavaRDD<double[]> vectors = CLUSTER.numbers(4, 3).map(n -> new double[] {n, 1});
    assertThat(SparkXccl.allReduce(vectors, ReduceOp.SUM)).containsExactly(6, 4);
    assertThat(SparkXccl.allGather(vectors)).containsExactly(0, 1, 1, 1, 2, 1, 3, 1);
  }
}
