package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.xccl.it.ml.Compare.CONVERGED;
import static org.xccl.it.ml.Compare.assertClose;
import static org.xccl.it.ml.Compare.last;
import static org.xccl.it.ml.Compare.with;
import static org.xccl.it.ml.Data.point;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.ml.attribute.NominalAttribute;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.linalg.Matrices;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.it.TestCluster;
import org.xccl.ml.XcclLogisticRegression;

class LogisticRegressionTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(2);

  static Stream<Arguments> grid() {
    Data binary = Data.random(400, 8, 8, 2);
    Data three = Data.random(400, 6, 6, 3);
    return Stream.of(
        arguments(Data.cancer(), "regParam=0.05"),
        arguments(Data.cancer(), "regParam=0.05 elasticNetParam=0.5 weightCol=weight"),
        arguments(Data.heart(), ""),
        arguments(Data.heart(), "regParam=0.02 elasticNetParam=1 standardization=false"),
        arguments(Data.heart().mixed(), "regParam=0.1 fitIntercept=false weightCol=weight"),
        arguments(Data.heart(), "regParam=0.1 family=multinomial maxBlockSizeInMB=0.001"),
        arguments(Data.wine(), "regParam=0.1 weightCol=weight"),
        arguments(Data.digits().mixed(), "regParam=0.3"),
        arguments(binary.withColumn(0.1), "regParam=0.1 standardization=false weightCol=weight"),
        arguments(binary.withColumn(3), "fitIntercept=false"),
        arguments(three, "weightCol=weight"),
        arguments(
            three, "regParam=0.05 elasticNetParam=0.3 standardization=false fitIntercept=false"),
        arguments(Data.random(600, 60, 4, 5), "regParam=0.1 elasticNetParam=0.1"),
        arguments(Data.random(300, 40_001, 20, 2), "regParam=2"));
  }

  @ParameterizedTest
  @MethodSource("grid")
  void findsMllibsOptimum(Data data, String params) {
    Dataset<Row> frame = data.on(SPARK);
    assertSame(
        with(new XcclLogisticRegression(), params + CONVERGED).fit(frame),
        with(new LogisticRegression(), params + CONVERGED).fit(frame));
  }

  @Test
  void hasMllibsBinarySummary() {
    Dataset<Row> frame = Data.heart().on(SPARK);
    String params = "regParam=0.1 weightCol=weight threshold=0.3" + CONVERGED;
    LogisticRegressionModel ours = with(new XcclLogisticRegression(), params).fit(frame);
    LogisticRegressionModel stock = with(new LogisticRegression(), params).fit(frame);
    assertSame(ours, stock);
    assertThat(ours.getThreshold()).isEqualTo(0.3);
    assertClose(ours.binarySummary().areaUnderROC(), stock.binarySummary().areaUnderROC(), 1e-9);
    assertClose(ours.summary().accuracy(), stock.summary().accuracy(), 1e-9);
    assertClose(ours.summary().objectiveHistory()[0], stock.summary().objectiveHistory()[0], 1e-9);
    assertThat(ours.summary().objectiveHistory()).hasSize(ours.summary().totalIterations() + 1);
  }

  @Test
  void hasMllibsMulticlassSummary() {
    Dataset<Row> frame = Data.wine().on(SPARK);
    double[] thresholds = {0.1, 0.8, 0.1};
    String params = "regParam=0.5 predictionCol= probabilityCol=" + CONVERGED;
    LogisticRegressionModel ours =
        with(new XcclLogisticRegression(), params).setThresholds(thresholds).fit(frame);
    LogisticRegressionModel stock =
        with(new LogisticRegression(), params).setThresholds(thresholds).fit(frame);
    assertSame(ours, stock);
    assertClose(ours.summary().recallByLabel(), stock.summary().recallByLabel(), 1e-9);
  }

  @ParameterizedTest
  @ValueSource(strings = {"binomial", "multinomial"})
  void keepsToBounds(String family) {
    Dataset<Row> frame = Data.heart().on(SPARK);
    int outputs = family.equals("binomial") ? 1 : 2;
    List<LogisticRegressionModel> models = new ArrayList<>();
    for (LogisticRegression estimator :
        List.of(new XcclLogisticRegression(), new LogisticRegression())) {
      with(estimator, "regParam=0.05 family=" + family + CONVERGED)
          .setLowerBoundsOnCoefficients(Matrices.dense(outputs, 13, filled(13 * outputs, -0.1)))
          .setUpperBoundsOnCoefficients(Matrices.dense(outputs, 13, filled(13 * outputs, 0.3)));
      if (outputs == 2) {
        estimator
            .setLowerBoundsOnIntercepts(Vectors.dense(new double[] {1, -5}))
            .setUpperBoundsOnIntercepts(Vectors.dense(new double[] {5, -1}));
      }
      models.add(estimator.fit(frame));
    }
    assertSame(models.get(0), models.get(1));
    assertThat(Arrays.stream(models.get(0).coefficientMatrix().toArray()))
        .allMatch(value -> value >= -0.1 && value <= 0.3)
        .anyMatch(value -> value > 0.3 - 1e-12);
  }

  @Test
  void isNoWorseWithTheDefaults() {
    Dataset<Row> frame = Data.cancer().on(SPARK);
    assertThat(last(new XcclLogisticRegression().fit(frame).summary().objectiveHistory()))
        .isLessThan(1.001 * last(new LogisticRegression().fit(frame).summary().objectiveHistory()));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void treatsOneClassAsMllibDoes(int label) {
    Dataset<Row> frame = Data.of(point(label, 1, 2), point(label, 3, 5)).on(SPARK);
    LogisticRegressionModel ours = new XcclLogisticRegression().fit(frame);
    LogisticRegressionModel stock = new LogisticRegression().fit(frame);
    assertThat(ours.numClasses()).isEqualTo(stock.numClasses());
    assertThat(ours.interceptVector()).isEqualTo(stock.interceptVector());
    assertThat(ours.coefficientMatrix().toArray()).isEqualTo(stock.coefficientMatrix().toArray());
    assertThat(ours.summary().totalIterations()).isZero();
  }

  @Test
  void countsClassesByMetadataAndNotByRowsWithoutWeight() {
    Dataset<Row> frame =
        Data.of(point(0, 1), point(1, 2), point(0, 3), point(7, 4).weighing(0)).on(SPARK);
    LogisticRegression estimator = new XcclLogisticRegression().setWeightCol("weight");
    assertThat(estimator.fit(frame).numClasses()).isEqualTo(2);
    var three = NominalAttribute.defaultAttr().withName("label").withNumValues(3).toMetadata();
    assertThat(estimator.fit(frame.withMetadata("label", three)).numClasses()).isEqualTo(3);
  }

  @Test
  void startsFromAnInitialModel() {
    Dataset<Row> frame = Data.wine().on(SPARK);
    LogisticRegressionModel first = new XcclLogisticRegression().setRegParam(0.1).fit(frame);
    LogisticRegressionModel second =
        new XcclLogisticRegression()
            .setRegParam(0.1)
            .setMaxIter(0)
            .setInitialModel(first)
            .fit(frame);
    assertSame(second, first);
  }

  private static double[] filled(int length, double value) {
    double[] values = new double[length];
    Arrays.fill(values, value);
    return values;
  }

  private static void assertSame(LogisticRegressionModel ours, LogisticRegressionModel stock) {
    assertClose(ours.coefficientMatrix().toArray(), stock.coefficientMatrix().toArray(), 1e-4);
    assertClose(ours.interceptVector().toArray(), stock.interceptVector().toArray(), 1e-4);
    assertClose(
        last(ours.summary().objectiveHistory()), last(stock.summary().objectiveHistory()), 1e-7);
  }
}
