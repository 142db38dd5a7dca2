package org.xccl.it.ml;

import static org.apache.spark.ml.functions.array_to_vector;
import static org.assertj.core.api.Assertions.assertThat;
import static org.xccl.it.ml.Compare.assertClose;
import static org.xccl.it.ml.Compare.with;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.xccl.it.TestCluster;
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLogisticRegression;

class StorageTest {
  /** Leaves Spark about 8 MB to store blocks in. */
  @RegisterExtension
  static final TestCluster SPARK =
      TestCluster.local(2)
          .with("spark.memory.fraction", "0.005")
          .with("spark.serializer", "org.apache.spark.serializer.KryoSerializer");

  private record Stored(long memory, long disk) {}

  /** What Spark holds while a fit runs. */
  private static Stored storedDuring(XcclLogisticRegression estimator, Dataset<Row> data) {
    List<Stored> seen = new ArrayList<>();
    estimator.onProgress(progress -> seen.add(stored())).fit(data);
    return seen.get(0);
  }

  private static Stored stored() {
    long memory = 0;
    long disk = 0;
    for (var status : SPARK.context().sc().env().blockManager().master().getStorageStatus()) {
      for (var blocks = status.rddBlocks().valuesIterator(); blocks.hasNext(); ) {
        var block = blocks.next();
        memory += block.memSize();
        disk += block.diskSize();
      }
    }
    return new Stored(memory, disk);
  }

  @AfterEach
  void freesThePackedRows() throws InterruptedException {
    while (!stored().equals(new Stored(0, 0))) {
      Thread.sleep(10);
    }
  }

  @Test
  void packedRowsAreLittleLargerThanTheirNumbers() {
    List<Data.Point> points = new ArrayList<>(Data.random(1000, 100, 100, 2).points());
    points.addAll(Data.random(4000, 100, 5, 2).points());
    Collections.shuffle(points, new Random(1));
    long raw = 1000 * 100 * 8 + 4000 * 5 * 12 + 5000 * 8;
    Stored stored = storedDuring(new XcclLogisticRegression(), new Data("", points).on(SPARK));
    assertThat(stored.memory + stored.disk).isBetween(raw, (long) (1.2 * raw));
  }

  @Test
  void fitsRowsThatDoNotFitInMemory() {
    // The wide data repeats the three features 100 times, so its coefficients are 100 times
    // smaller, and it needs 100 times the penalty to give the same model.
    Dataset<Row> rows =
        SPARK
            .session()
            .range(0, 12_000, 1, 4)
            .selectExpr("id % 2 label", "array(id % 2 + sin(id), cos(id), id % 7) x");
    Dataset<Row> narrow = withFeatures(rows, "x");
    Dataset<Row> wide = withFeatures(rows, "flatten(array_repeat(x, 100))");
    XcclLogisticRegression estimator = new XcclLogisticRegression().setRegParam(10).setTol(1e-9);
    Stored stored = storedDuring(estimator, wide);
    assertThat(stored.disk).isPositive();
    assertThat(stored.memory).isLessThan(12_000 * 300 * 8 / 2);
    LogisticRegressionModel spilled = estimator.fit(wide);
    LogisticRegressionModel small = estimator.setRegParam(0.1).fit(narrow);
    assertClose(100 * spilled.coefficients().apply(0), small.coefficients().apply(0), 1e-6);
  }

  @Test
  @Tag("spark-4")
  void storesRowsAtTheLevelThatAParamNames() {
    XcclKMeans estimator = new XcclKMeans();

    List<Stored> seen = new ArrayList<>();
    with(estimator, "intermediateStorageLevel=DISK_ONLY maxIter=500 tol=0 k=20")
        .onProgress(progress -> seen.add(stored()))
        .fit(Data.digits().on(SPARK));
    assertThat(seen.get(0).memory).isZero();
    assertThat(seen.get(0).disk).isPositive();
  }

  private static Dataset<Row> withFeatures(Dataset<Row> rows, String array) {
    return rows.withColumn("features", array_to_vector(functions.expr(array)));
  }
}
