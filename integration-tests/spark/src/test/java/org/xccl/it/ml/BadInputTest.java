package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.it.ml.Compare.last;
import static org.xccl.it.ml.Data.point;

import java.util.List;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.linalg.Matrices;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.xccl.it.TestCluster;
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLinearRegression;
import org.xccl.ml.XcclLinearSVC;
import org.xccl.ml.XcclLogisticRegression;
import org.xccl.ml.XcclPCA;

class BadInputTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(2);

  private static List<Estimator<?>> all() {
    return List.of(
        new XcclLogisticRegression(),
        new XcclLinearSVC(),
        new XcclLinearRegression(),
        new XcclKMeans(),
        new XcclPCA().setInputCol("features").setK(1));
  }

  /** Three good rows, and this one as the second row of the second partition. */
  private static Dataset<Row> endingIn(Data.Point last) {
    return Data.of(point(0, 1, 2), point(1, 2, 1), point(1, 3, 3), last).on(SPARK);
  }

  private static void assertRefused(Estimator<?> estimator, Dataset<Row> data, String... parts) {
    assertThatIllegalArgumentException()
        .as(estimator.uid())
        .isThrownBy(() -> estimator.fit(data))
        .withMessageContainingAll(parts);
  }

  @Test
  void everyEstimatorRefusesBadFeaturesAndNoRows() {
    for (Estimator<?> estimator : all()) {
      assertRefused(
          estimator,
          endingIn(point(0, 1, Double.NaN)),
          "the column \"features\" has NaN at index 1 in row 1 of partition 1.");
      assertRefused(estimator, endingIn(point(0).with(null)), "must not be null");
      assertRefused(estimator, Data.of().on(SPARK), "it has no rows");
    }
  }

  @Test
  void namesTheIndexInASparseVector() {
    Vector infinite = Vectors.sparse(2, new int[] {1}, new double[] {Double.POSITIVE_INFINITY});
    assertRefused(new XcclLinearSVC(), endingIn(point(0).with(infinite)), "Infinity at index 1");
  }

  @Test
  void refusesRaggedVectorsInOnePartitionOrAcrossThem() {
    assertRefused(new XcclKMeans(), endingIn(point(0, 1, 2, 3)), "size 3 after size 2");
    assertRefused(
        new XcclKMeans(), Data.of(point(0, 1), point(0, 1, 2)).on(SPARK), "has sizes 1 and 2");
    assertRefused(new XcclKMeans(), Data.of(point(0), point(0)).on(SPARK), "must not be empty");
  }

  @Test
  void refusesBadLabels() {
    Estimator<?> logistic = new XcclLogisticRegression();
    assertRefused(logistic, endingIn(point(-1, 1, 1)), "Labels must be integers", "-1.0");
    assertRefused(logistic, endingIn(point(0.5, 1, 1)), "Labels must be integers", "0.5");
    assertRefused(logistic, endingIn(point(2e9, 1, 1)), "2000000001 classes");
    assertRefused(new XcclLinearSVC(), endingIn(point(2, 1, 1)), "Labels must be 0 or 1");
    assertRefused(new XcclLinearSVC(), Data.of(point(0, 1), point(0, 2)).on(SPARK), "binary");
    assertRefused(
        new XcclLinearRegression(), endingIn(point(Double.NaN, 1, 1)), "\"label\" has NaN");
    Data.Point unlabelled = new Data.Point(null, point(0, 1, 1).features(), 1.0);
    assertRefused(new XcclLinearRegression(), endingIn(unlabelled), "\"label\" has null");
  }

  @Test
  void refusesBadWeights() {
    Estimator<?> weighted = new XcclLogisticRegression().setWeightCol("weight");
    assertRefused(weighted, endingIn(point(0, 1, 1).weighing(-2)), "negative", "-2.0");
    assertRefused(weighted, endingIn(point(0, 1, 1).weighing(Double.NaN)), "\"weight\" has NaN");
    assertRefused(weighted, Data.wine().map(p -> p.weighing(0)).on(SPARK), "weight 0");
  }

  @Test
  void refusesParamsThatDoNotSuitTheData() {
    Dataset<Row> wine = Data.wine().on(SPARK);
    assertRefused(new XcclLogisticRegression().setFamily("binomial"), wine, "1 or 2 classes");
    assertRefused(
        new XcclLogisticRegression().setThresholds(new double[] {1, 1}), wine, "3 classes");
    assertRefused(
        new XcclLogisticRegression().setLowerBoundsOnCoefficients(Matrices.zeros(1, 13)),
        wine,
        "lowerBoundsOnCoefficients must have the shape 3 x 13");
    assertRefused(
        new XcclLogisticRegression()
            .setLowerBoundsOnCoefficients(Matrices.ones(3, 13))
            .setUpperBoundsOnCoefficients(Matrices.zeros(3, 13)),
        wine,
        "must not exceed");
    assertRefused(new XcclLinearRegression().setLoss("huber").setSolver("normal"), wine, "huber");
    assertRefused(
        new XcclLinearRegression().setSolver("normal"),
        Data.random(4, 5000, 2, 0).on(SPARK),
        "4096");
    assertRefused(new XcclPCA().setInputCol("features").setK(14), wine, "only 13 features");
    assertRefused(
        new XcclPCA().setInputCol("features").setK(1), Data.of(point(0, 1)).on(SPARK), "1 row");
    assertRefused(new XcclKMeans().setFeaturesCol("label"), wine, "label");
    assertRefused(
        new XcclKMeans().setDistanceMeasure("cosine"), endingIn(point(0, 0, 0)), "zero-length");
  }

  @Test
  void refusesNumbersThatUnderflow() {
    Dataset<Row> tiny = Data.of(point(0, 1, 0), point(1, 2, 1e-170), point(1, 4, 3e-170)).on(SPARK);
    assertRefused(new XcclLinearRegression(), tiny, "Feature 1", "underflows");
    Dataset<Row> light = endingIn(point(0, 1, 5)).withColumn("light", functions.lit(1e-170));
    assertRefused(new XcclLinearRegression().setWeightCol("light"), light, "weights", "underflows");
  }

  @Test
  void refusesNumbersThatOverflow() {
    assertRefused(
        new XcclLinearRegression(), endingIn(point(0, 1, 1e200)), "Feature 1", "overflow");
    assertRefused(new XcclKMeans(), endingIn(point(0, 1, 1e200)), "overflow");
  }

  @Test
  void passesRanksAndBackendToTheJob() {
    Dataset<Row> wine = Data.wine().on(SPARK);
    assertThatThrownBy(() -> new XcclKMeans().setBackend("no-such").fit(wine))
        .hasMessageContaining("no-such");
    assertThatThrownBy(() -> new XcclKMeans().setRanks(7).fit(wine)).hasMessageContaining("7");
    assertThatIllegalArgumentException().isThrownBy(() -> new XcclKMeans().setRanks(0));
  }
}
