package org.xccl.it.ml;

import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.xccl.it.ml.Compare.assertClose;
import static org.xccl.it.ml.Data.point;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.apache.spark.ml.feature.PCA;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.it.TestCluster;
import org.xccl.ml.XcclPCA;

class PcaTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(2);

  static Stream<Arguments> cases() {
    return Stream.of(
        arguments(Data.wine(), 13),
        arguments(Data.cancer(), 4),
        arguments(Data.digits().mixed(), 10),
        arguments(Data.random(500, 90, 6, 0), 5));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void findsMllibsComponentsWithTheirSigns(Data data, int k) {
    Dataset<Row> frame = data.on(SPARK);
    PCAModel ours = new XcclPCA().setInputCol("features").setK(k).fit(frame);
    PCAModel stock = new PCA().setInputCol("features").setK(k).fit(frame);
    assertClose(ours.pc().toArray(), stock.pc().toArray(), 1e-6);
    assertClose(ours.explainedVariance().toArray(), stock.explainedVariance().toArray(), 1e-9);
  }

  /** Twenty categories have 5 rows each, so their differences give 19 equal eigenvalues. */
  @Test
  void findsEveryCopyOfARepeatedEigenvalueWhenWide() {
    int categories = 2180;
    List<Row> rows = new ArrayList<>();
    for (int category = 0; category < categories; category++) {
      Row row =
          RowFactory.create(Vectors.sparse(categories, new int[] {category}, new double[] {1}));
      rows.addAll(Collections.nCopies(Math.max(1, 5 - category / 20), row));
    }
    Dataset<Row> frame =
        SPARK
            .session()
            .createDataFrame(rows, new StructType().add("features", SQLDataTypes.VectorType()));
    PCAModel model = new XcclPCA().setInputCol("features").setK(10).fit(frame);
    double total = rows.size() - (20.0 * (25 + 16 + 9 + 4) + 2100) / rows.size();
    assertClose(
        model.explainedVariance().toArray(),
        DoubleStream.generate(() -> 5 / total).limit(10).toArray(),
        1e-9);
    assertClose(
        model.pc().transpose().multiply(model.pc()).toArray(), DenseMatrix.eye(10).toArray(), 1e-8);
  }

  @Test
  void takesMoreComponentsThanTheDataHasWhenWide() {
    Data wide = Data.random(3, 3000, 6, 0);
    double[] shares =
        new XcclPCA()
            .setInputCol("features")
            .setK(5)
            .fit(wide.on(SPARK))
            .explainedVariance()
            .toArray();
    assertClose(shares[0] + shares[1], 1, 1e-9);
  }

  /**
   * Spreading a few columns out among empty ones makes PCA iterate, but must not change the
   * components.
   */
  @ParameterizedTest
  @ValueSource(ints = {12, 70})
  void iteratesToTheSameComponentsWhenWide(int columns) {
    int gap = 1000;
    Data narrow = Data.random(300, columns, 6, 0);
    Data wide =
        narrow.map(point -> {
          var row = point.features().toSparse();
          int[] spread = Arrays.stream(row.indices()).map(j -> j * gap).toArray();
          return point.with(Vectors.sparse(columns * gap, spread, row.values()));
        });
    PCAModel ours = new XcclPCA().setInputCol("features").setK(4).fit(wide.on(SPARK));
    PCAModel stock = new PCA().setInputCol("features").setK(4).fit(narrow.on(SPARK));
    assertClose(ours.explainedVariance().toArray(), stock.explainedVariance().toArray(), 1e-9);
    for (int k = 0; k < 4; k++) {
      double cosine = 0;
      for (int j = 0; j < columns; j++) {
        cosine += ours.pc().apply(j * gap, k) * stock.pc().apply(j, k);
      }
      assertClose(Math.abs(cosine), 1, 1e-10);
    }
  }
}
