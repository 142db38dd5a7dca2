package org.xccl.it.ml;

import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.xccl.it.ml.Compare.CONVERGED;
import static org.xccl.it.ml.Compare.assertClose;
import static org.xccl.it.ml.Compare.with;
import static org.xccl.it.ml.Data.point;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.Vector;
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
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLinearRegression;
import org.xccl.ml.XcclLinearSVC;
import org.xccl.ml.XcclLogisticRegression;
import org.xccl.ml.XcclPCA;

/**
 * A change of the data that leaves an objective as it is must leave the model as it is: rescaling,
 * shifting, reordering, and sparse or dense storage.
 */
class InvarianceTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(2);

  private static final int FEATURES = 30;

  private static final List<Boolean> SPARSE_OR_NOT = List.of(true, false);

  /** Values are multiples of 1/64, so that the shifts and scales below are exact. */
  private static Data base(int classes) {
    Random random = new Random(5);
    return Data.random(400, FEATURES, 3, classes)
        .map(
            point -> {
              double[] values = point.features().toArray();
              values[0] = random.nextGaussian() + point.label() / 4;
              Arrays.setAll(values, j -> Math.rint(64 * values[j]) / 64);
              return point.with(Vectors.dense(values)).labelled(Math.rint(64 * point.label()) / 64);
            });
  }

  /** Replaces feature 0 by {@code scale * (value + shift)}, and shuffles the rows. */
  private static Dataset<Row> changed(Data data, double scale, double shift, boolean sparse) {
    List<Data.Point> points =
        new ArrayList<>(
            data.map(
                    point -> {
                      double[] values = point.features().toArray().clone();
                      values[0] = scale * (values[0] + shift);
                      Vector vector = Vectors.dense(values);
                      return point.with(sparse ? vector.toSparse() : vector);
                    })
                .points());
    Collections.shuffle(points, new Random(Double.hashCode(scale + shift)));
    return new Data(data.name(), points).on(SPARK, 3);
  }

  /** Gives the first output's coefficients, and then its intercept. */
  private interface LinearFitter extends BiFunction<Dataset<Row>, String, double[]> {}

  private static double[] joined(Vector coefficients, double intercept) {
    double[] model = Arrays.copyOf(coefficients.toArray(), coefficients.size() + 1);
    model[coefficients.size()] = intercept;
    return model;
  }

  private static double[] regression(Dataset<Row> frame, String params) {
    var model = with(new XcclLinearRegression(), params).fit(frame);
    return joined(model.coefficients(), model.intercept());
  }

  private static double[] logistic(Dataset<Row> frame, String params) {
    var model = with(new XcclLogisticRegression(), params).fit(frame);
    return joined(model.coefficientMatrix().rowIter().next(), model.interceptVector().apply(0));
  }

  private static double[] svc(Dataset<Row> frame, String params) {
    var model = with(new XcclLinearSVC(), params).fit(frame);
    return joined(model.coefficients(), model.intercept());
  }

  static Stream<Arguments> linearFits() {
    LinearFitter regression = InvarianceTest::regression;
    LinearFitter logistic = InvarianceTest::logistic;
    return Stream.of(
        arguments("solver=normal", 0, 1e-9, regression),
        arguments("solver=normal regParam=0.1 elasticNetParam=0.5", 0, 1e-5, regression),
        arguments("solver=l-bfgs regParam=0.1", 0, 1e-5, regression),
        arguments("loss=huber", 0, 1e-4, regression),
        arguments("regParam=0.01", 2, 1e-5, logistic),
        arguments("regParam=0.01 elasticNetParam=0.5", 2, 1e-5, logistic),
        arguments("regParam=0.01", 3, 1e-5, logistic),
        arguments("regParam=0.1", 2, 2e-3, (LinearFitter) InvarianceTest::svc));
  }

  @ParameterizedTest(name = "{0}, {1} classes")
  @MethodSource("linearFits")
  void aLinearModelFollowsAFeature(String params, int classes, double share, LinearFitter fitter) {
    Data data = base(classes);
    String all = params + " weightCol=weight" + CONVERGED;
    double[] expected = fitter.apply(data.on(SPARK), all);
    for (boolean sparse : SPARSE_OR_NOT) {
      for (double[] change : new double[][] {{0x1p-40, 0}, {1, 0x1p14}, {0x1p20, 0x1p34}}) {
        double[] model = fitter.apply(changed(data, change[0], change[1], sparse), all);
        model[0] *= change[0];
        model[FEATURES] += model[0] * change[1];
        assertClose(Arrays.copyOf(model, FEATURES), Arrays.copyOf(expected, FEATURES), share);
        // An intercept has no more digits than the shift leaves it.
        assertClose(model, expected, share + 1e-15 * change[1]);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"solver=normal", "solver=l-bfgs", "loss=huber"})
  void aRegressionFollowsItsLabel(String params) {
    Data data = base(0);
    String all = params + " weightCol=weight" + CONVERGED;
    double[] expected = regression(data.on(SPARK), all);
    for (double[] change : new double[][] {{0x1p-40, 0}, {0x1p40, 0}, {1, 0x1p34}}) {
      Data moved = data.map(point -> point.labelled(change[0] * (point.label() + change[1])));
      double[] model = regression(moved.on(SPARK), all);
      Arrays.setAll(model, j -> model[j] / change[0] - (j == FEATURES ? change[1] : 0));
      assertClose(model, expected, 1e-4);
    }
  }

  /** Past 2,048 features, PCA iterates and forms no covariance matrix. */
  @ParameterizedTest
  @ValueSource(ints = {FEATURES, 2100})
  void principalComponentsIgnoreAShift(int features) {
    Data data =
        base(0)
            .map(
                point ->
                    point.with(Vectors.dense(Arrays.copyOf(point.features().toArray(), features))));
    XcclPCA pca = new XcclPCA().setInputCol("features").setK(3);
    double[] expected = pca.fit(data.on(SPARK)).explainedVariance().toArray();
    for (boolean sparse : SPARSE_OR_NOT) {
      Dataset<Row> shifted = changed(data, 1, 0x1p34, sparse);
      assertClose(pca.fit(shifted).explainedVariance().toArray(), expected, 1e-8);
    }
  }

  @Test
  void clustersFollowAShift() {
    Random random = new Random(2);
    Data blobs =
        new Data(
            "",
            IntStream.range(0, 300)
                .mapToObj(i -> point(0, random.nextInt(64) / 64.0, 100 * (i % 3), 0, 0))
                .toList());
    double[] expected = sortedCentres(blobs.on(SPARK), 0);
    for (boolean sparse : SPARSE_OR_NOT) {
      assertClose(sortedCentres(changed(blobs, 1, 0x1p30, sparse), 0x1p30), expected, 1e-8);
    }
  }

  private static double[] sortedCentres(Dataset<Row> frame, double shift) {
    return Stream.of(new XcclKMeans().setK(3).fit(frame).clusterCenters())
        .sorted(Comparator.comparingDouble(centre -> centre.apply(1)))
        .flatMapToDouble(
            centre -> Arrays.stream(new double[] {centre.apply(0) - shift, centre.apply(1)}))
        .toArray();
  }

  @Test
  void sparseRowsFarFromZeroGiveTheirSlope() {
    Data data =
        new Data(
            "",
            IntStream.range(0, 3)
                .mapToObj(
                    i -> point(i).with(Vectors.sparse(6, new int[] {0}, new double[] {1e8 + i})))
                .toList());
    assertClose(regression(data.on(SPARK), "")[0], 1, 1e-5);
  }

  @Test
  void huberFitsVerySmallLabels() {
    double[] labels = {1, 3.1, 4.9, 7.2, 9};
    Data data =
        new Data("", IntStream.range(0, 5).mapToObj(x -> point(1e-9 * labels[x], x)).toList());
    assertClose(regression(data.on(SPARK), "loss=huber")[0], 2.004e-9, 1e-3);
  }

  @Test
  void aLightRowFarFromTheRestMayComeFirstOrLast() {
    List<Data.Point> points = new ArrayList<>(List.of(point(0, 0).weighing(1e-7)));
    IntStream.range(0, 4).forEach(i -> points.add(point(i % 2, 1e9 + i).weighing(1e10)));
    for (boolean sparse : SPARSE_OR_NOT) {
      for (int turn = 0; turn < 2; turn++) {
        Data data =
            new Data("", points).map(each -> sparse ? each.with(each.features().toSparse()) : each);
        assertClose(logistic(data.on(SPARK, 1), "regParam=0.1 weightCol=weight")[0], 0.3096, 1e-3);
        Collections.reverse(points);
      }
    }
  }
}
