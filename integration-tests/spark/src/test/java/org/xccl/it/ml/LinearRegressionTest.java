package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.xccl.it.ml.Compare.CONVERGED;
import static org.xccl.it.ml.Compare.assertClose;
import static org.xccl.it.ml.Compare.last;
import static org.xccl.it.ml.Compare.with;
import static org.xccl.it.ml.Data.point;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.regression.LinearRegression;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.it.TestCluster;
import org.xccl.ml.XcclLinearRegression;

class LinearRegressionTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(2);

  static Stream<Arguments> grid() {
    Data dense = Data.random(300, 6, 6, 0);
    Data sparse = Data.random(700, 70, 5, 0);
    List<Arguments> cases = new ArrayList<>();
    for (String solver : List.of("solver=normal ", "solver=l-bfgs ")) {
      cases.add(arguments(Data.diabetes(), solver + "regParam=10 weightCol=weight"));
      cases.add(arguments(Data.diabetes(), solver + "regParam=3 elasticNetParam=0.8"));
      cases.add(arguments(dense.mixed(), solver + "fitIntercept=false"));
      cases.add(arguments(dense.withColumn(2), solver + "regParam=0.5 standardization=false"));
      cases.add(arguments(sparse, solver + "regParam=0.1 weightCol=weight fitIntercept=false"));
      cases.add(
          arguments(sparse, solver + "regParam=0.02 elasticNetParam=1 standardization=false"));
    }
    cases.add(arguments(dense.withColumn(1), ""));
    cases.add(arguments(dense.map(p -> p.labelled(4)), "fitIntercept=false"));
    cases.add(arguments(Data.random(200, 5000, 10, 0), "regParam=20"));
    cases.add(arguments(dense, "loss=huber"));
    cases.add(arguments(dense, "loss=huber regParam=0.1 epsilon=2 fitIntercept=false"));
    cases.add(arguments(dense, "loss=huber regParam=0.3 standardization=false weightCol=weight"));
    return cases.stream();
  }

  @ParameterizedTest
  @MethodSource("grid")
  void findsMllibsOptimum(Data data, String params) {
    Dataset<Row> frame = data.on(SPARK);
    assertSame(
        with(new XcclLinearRegression(), params + CONVERGED).fit(frame),
        with(new LinearRegression(), params + CONVERGED).fit(frame));
  }

  @Test
  void huberIsNoWorseWithTheDefaults() {
    Dataset<Row> frame = Data.diabetes().on(SPARK);
    var ours = new XcclLinearRegression().setLoss("huber").fit(frame).summary();
    var stock = new LinearRegression().setLoss("huber").fit(frame).summary();
    assertThat(last(ours.objectiveHistory())).isLessThan(1.001 * last(stock.objectiveHistory()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"weightCol=weight", "fitIntercept=false regParam=2 predictionCol="})
  void hasMllibsSummary(String params) {
    Dataset<Row> frame = Data.diabetes().on(SPARK);
    var ours = with(new XcclLinearRegression(), params).fit(frame).summary();
    var stock = with(new LinearRegression(), params).fit(frame).summary();
    assertClose(ours.rootMeanSquaredError(), stock.rootMeanSquaredError(), 1e-8);
    assertClose(ours.meanSquaredError(), stock.meanSquaredError(), 1e-8);
    assertClose(ours.meanAbsoluteError(), stock.meanAbsoluteError(), 1e-8);
    assertClose(ours.explainedVariance(), stock.explainedVariance(), 1e-8);
    assertClose(ours.r2(), stock.r2(), 1e-8);
    assertClose(ours.r2adj(), stock.r2adj(), 1e-8);
    assertClose(ours.coefficientStandardErrors(), stock.coefficientStandardErrors(), 1e-8);
    assertClose(ours.tValues(), stock.tValues(), 1e-8);
    assertClose(ours.pValues(), stock.pValues(), 1e-6);
    assertClose(ours.devianceResiduals(), stock.devianceResiduals(), 1e-8);
    assertThat(ours.numInstances()).isEqualTo(stock.numInstances());
    assertThat(ours.degreesOfFreedom()).isEqualTo(stock.degreesOfFreedom());
    assertThat(ours.objectiveHistory()).isEqualTo(stock.objectiveHistory());
    assertThat(ours.totalIterations()).isEqualTo(stock.totalIterations());
    assertThat(ours.residuals().count()).isEqualTo(442);
    assertThat(ours.predictions().columns()).contains(ours.predictionCol(), ours.featuresCol());
  }

  @Test
  void hasItsMetricsWithoutReadingTheRowsAgain() {
    var reads = SPARK.context().sc().longAccumulator();
    Dataset<Row> rows = Data.diabetes().on(SPARK);
    var counted =
        rows.toJavaRDD()
            .map(row -> {
              reads.add(1);
              return row;
            });
    LinearRegressionModel model =
        new XcclLinearRegression().fit(SPARK.session().createDataFrame(counted, rows.schema()));
    assertClose(model.summary().r2(), model.evaluate(rows).r2(), 1e-9);
    assertThat(reads.value()).isEqualTo(442);
  }

  @Test
  void anIterativeFitHasNoStandardErrors() {
    Dataset<Row> frame = Data.random(100, 3, 3, 0).on(SPARK);
    LinearRegressionModel ours = new XcclLinearRegression().setSolver("l-bfgs").fit(frame);
    LinearRegressionModel stock = new LinearRegression().setSolver("l-bfgs").fit(frame);
    assertSame(ours, stock);
    assertThatThrownBy(() -> ours.summary().pValues())
        .isInstanceOf(UnsupportedOperationException.class);
  }

  @Test
  void treatsAConstantLabelAsMllibDoes() {
    Dataset<Row> frame = Data.of(point(0.1, 1, 2), point(0.1, 3, 5), point(0.1, 4, 4)).on(SPARK);
    LinearRegressionModel model = new XcclLinearRegression().fit(frame);
    assertThat(model.coefficients().toArray()).containsExactly(0, 0);
    assertThat(model.intercept()).isEqualTo(0.1);
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> new XcclLinearRegression().setFitIntercept(false).setRegParam(1).fit(frame))
        .withMessageContaining("standard deviation is zero");
  }

  @Test
  void fitsCollinearColumns() {
    Dataset<Row> frame =
        Data.of(point(3, 1, 2), point(5, 2, 4), point(7, 3, 6), point(9, 4, 8)).on(SPARK);
    LinearRegressionModel model = new XcclLinearRegression().fit(frame);
    assertClose(model.coefficients().toArray(), new double[] {1, 0.5}, 1e-6);
    assertClose(model.intercept(), 1, 1e-6);
  }

  @Test
  void keepsItsPrecisionFarFromZero() {
    Data timestamps =
        new Data("", IntStream.range(0, 50).mapToObj(i -> point(2.0 * i, 1.7e9 + i)).toList());
    LinearRegressionModel model = new XcclLinearRegression().fit(timestamps.on(SPARK));
    assertClose(model.coefficients().apply(0), 2, 1e-9);
  }

  private static void assertSame(LinearRegressionModel ours, LinearRegressionModel stock) {
    assertClose(ours.coefficients().toArray(), stock.coefficients().toArray(), 1e-4);
    assertClose(ours.intercept(), stock.intercept(), 1e-4);
    assertClose(ours.scale(), stock.scale(), 1e-4);
    assertClose(
        last(ours.summary().objectiveHistory()), last(stock.summary().objectiveHistory()), 1e-7);
    assertClose(ours.summary().r2adj(), stock.summary().r2adj(), 1e-4);
  }
}
