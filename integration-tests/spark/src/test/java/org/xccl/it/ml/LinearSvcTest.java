package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.xccl.it.ml.Compare.assertClose;
import static org.xccl.it.ml.Compare.last;
import static org.xccl.it.ml.Compare.with;
import static org.xccl.it.ml.Data.point;

import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.spark.ml.classification.LinearSVC;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.xccl.it.TestCluster;
import org.xccl.ml.XcclLinearSVC;

class LinearSvcTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(2);

  static Stream<Arguments> grid() {
    return Stream.of(
        arguments(Data.cancer(), "regParam=0.01"),
        arguments(Data.heart().mixed(), "weightCol=weight"),
        arguments(Data.heart(), "regParam=0.1 standardization=false fitIntercept=false"),
        arguments(Data.random(400, 50, 5, 2).withColumn(2), "regParam=0.1 standardization=false"));
  }

  /** The hinge has kinks, at which neither optimiser reaches the optimum to many digits. */
  @ParameterizedTest
  @MethodSource("grid")
  void reachesMllibsObjective(Data data, String params) {
    Dataset<Row> frame = data.on(SPARK);
    LinearSVCModel ours = with(new XcclLinearSVC(), params).fit(frame);
    LinearSVCModel stock = with(new LinearSVC(), params).fit(frame);
    assertClose(last(ours.summary().objectiveHistory()), objective(data, ours), 1e-9);
    assertThat(objective(data, ours)).isLessThan(1.001 * objective(data, stock));
  }

  @Test
  void hasMllibsSummary() {
    Dataset<Row> frame = Data.heart().on(SPARK);
    String params = "regParam=1 threshold=0.2 weightCol=weight maxIter=25";
    LinearSVCModel ours = with(new XcclLinearSVC(), params).fit(frame);
    LinearSVCModel stock = with(new LinearSVC(), params).fit(frame);
    assertThat(last(ours.summary().objectiveHistory()))
        .isLessThan(1.001 * last(stock.summary().objectiveHistory()));
    assertClose(ours.summary().areaUnderROC(), stock.summary().areaUnderROC(), 1e-2);
    assertThat(ours.summary().accuracy()).isEqualTo(ours.evaluate(frame).accuracy());
    assertThat(ours.getThreshold()).isEqualTo(0.2);
  }

  private static double objective(Data data, LinearSVCModel model) {
    boolean weighted = model.isDefined(model.weightCol());
    double loss = 0;
    double total = 0;
    for (Data.Point point : data.points()) {
      double weight = weighted ? point.weight() : 1;
      double margin = model.predictRaw(point.features()).apply(point.label().intValue());
      loss += weight * Math.max(0, 1 - margin);
      total += weight;
    }
    double penalty = 0;
    for (int j = 0; j < model.numFeatures(); j++) {
      double scale = model.getStandardization() ? variance(data, j) : 1;
      penalty += Math.pow(model.coefficients().apply(j), 2) * scale / 2;
    }
    return loss / total + model.getRegParam() * penalty;
  }

  private static double variance(Data data, int feature) {
    double[] values =
        data.points().stream().mapToDouble(p -> p.features().apply(feature)).toArray();
    double mean = Arrays.stream(values).average().orElseThrow();
    return Arrays.stream(values).map(x -> Math.pow(x - mean, 2)).sum() / (values.length - 1);
  }
}
