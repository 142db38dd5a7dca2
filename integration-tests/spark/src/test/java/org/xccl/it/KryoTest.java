package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.ReduceOp;
import org.xccl.job.RankFunction;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.ml.XcclKMeans;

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
            .run((comm, rows) ->
                Point.at(
                    Ranks.total(comm, Ranks.list(rows).stream().map(point -> point.x).toList())));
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

  @Test
  void aFitMovesItsBlocks() {
    Dataset<Row> frame =
        CLUSTER
            .session()
            .createDataFrame(
                CLUSTER.numbers(2000, 1).map(n -> RowFactory.create(Vectors.dense(n % 2))),
                new StructType().add("features", SQLDataTypes.VectorType()));
    KMeansModel model = new XcclKMeans().setK(2).setMaxBlockSizeInMB(0.001).fit(frame);
    assertThat(model.clusterCenters())
        .containsExactlyInAnyOrder(Vectors.dense(0), Vectors.dense(1));
  }

  @Test
  void aCheckpointRestoresRowsInTheirOldOrder(@TempDir Path folder) {
    XcclJob<Point> job =
        SparkXccl.over(RandomLineage.inRandomOrder(CLUSTER.numbers(100, 2)).map(Point::at))
            .checkpointDir(folder.toString());
    RankFunction<Point, Long> first =
        (comm, rows) -> {
          XcclContext.get().checkpoint(new byte[0]);
          return rows.iterator().next().x;
        };
    assertThat(job.run(first)).isEqualTo(job.run(first));
  }
}
