package org.xccl.it.ml;

import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.xccl.it.ml.Compare.CONVERGED;
import static org.xccl.it.ml.Compare.assertClose;
import static org.xccl.it.ml.Compare.last;
import static org.xccl.it.ml.Compare.with;
import static org.xccl.it.ml.Data.point;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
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
@Tag("slow")
class InvarianceTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(2);

  private static final int FEATURES = 30;

  private static final List<Boolean> SPARSE_OR_NOT = List.of(true, false);

  /** Values are multiples of 1/64, so that the shifts and scales below are exact. */
  private static Data base(int classes) {
    Random random = new Random(5);
    return Data.random(400, FEATURES, 3, classes)
        .map(point -> {
          double[] values = point.features().toArray();
          values[0] = random.nextGaussian() + point.label() / 4;
          Arrays.setAll(values, j -> Math.rint(64 * values[j]) / 64);
          return point.with(Vectors.dense(values)).labelled(Math.rint(64 * point.label()) / 64);
        });
  }

  /** A value becomes {@code scale * (value + shift)}. */
  private record Change(double scale, double shift) {
    double of(double value) {
      return scale * (value + shift);
    }

    double undo(double value) {
      return value / scale - shift;
    }
  }

  /** The first change leaves the values alone, so that only the rows' order and storage differ. */
  private static final List<Change> CHANGES =
      List.of(
          new Change(1, 0),
          new Change(0x1p-40, 0),
          new Change(1, 0x1p14),
          new Change(0x1p20, 0x1p34));

  private static Dataset<Row> withFirstFeature(Data data, Change change, boolean sparse) {
    return rearranged(data, values -> values[0] = change.of(values[0]), sparse);
  }

  /** Distances keep their proportions only if all features are scaled alike. */
  private static Dataset<Row> withEveryFeature(Data data, Change change, boolean sparse) {
    return rearranged(
        data,
        values ->
            Arrays.setAll(values, j -> j == 0 ? change.of(values[j]) : change.scale * values[j]),
        sparse);
  }

  /** Edits a copy of each row's features, shuffles the rows, and stores them in that form. */
  private static Dataset<Row> rearranged(Data data, Consumer<double[]> edit, boolean sparse) {
    List<Data.Point> points = new ArrayList<>();
    for (Data.Point point : data.points()) {
      double[] values = point.features().toArray().clone();
      edit.accept(values);
      Vector vector = Vectors.dense(values);
      points.add(point.with(sparse ? vector.toSparse() : vector));
    }
    Collections.shuffle(points, new Random(sparse ? 1 : 2));
    return new Data(data.name(), points).on(SPARK, 3);
  }

  /** Gives the first output's coefficients, and then its intercept. */
  interface LinearFitter extends BiFunction<Dataset<Row>, String, double[]> {}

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
        arguments("regParam=0.01", 3, 1e-5, logistic));
  }

  @ParameterizedTest(name = "{0}, {1} classes")
  @MethodSource("linearFits")
  void aLinearModelFollowsAFeature(String params, int classes, double share, LinearFitter fitter) {
    Data data = base(classes);
    String all = params + " weightCol=weight" + CONVERGED;
    double[] expected = fitter.apply(data.on(SPARK), all);
    for (boolean sparse : SPARSE_OR_NOT) {
      for (Change change : CHANGES) {
        double[] model = fitter.apply(withFirstFeature(data, change, sparse), all);
        assertSameModel(model, change, expected, share);
      }
    }
  }

  /**
   * The hinge loss has kinks, so L-BFGS stops a little short of the optimum, at a point that
   * depends on the order of the rows. The objectives must therefore agree closely, but the models
   * only roughly.
   */
  @Test
  void anSvcFollowsAFeature() {
    Data data = base(2);
    XcclLinearSVC svc = with(new XcclLinearSVC(), "regParam=0.1 weightCol=weight" + CONVERGED);
    LinearSVCModel expected = svc.fit(data.on(SPARK));
    for (boolean sparse : SPARSE_OR_NOT) {
      for (Change change : CHANGES) {
        LinearSVCModel model = svc.fit(withFirstFeature(data, change, sparse));
        assertClose(
            last(model.summary().objectiveHistory()),
            last(expected.summary().objectiveHistory()),
            5e-5);
        assertSameModel(
            joined(model.coefficients(), model.intercept()),
            change,
            joined(expected.coefficients(), expected.intercept()),
            2e-2);
      }
    }
  }

  /** Converts a model that was fitted with its first feature changed, and compares it. */
  private static void assertSameModel(
      double[] model, Change change, double[] expected, double share) {
    model[0] *= change.scale;
    model[FEATURES] += model[0] * change.shift;
    assertClose(Arrays.copyOf(model, FEATURES), Arrays.copyOf(expected, FEATURES), share);
    // A large shift costs the intercept digits, so the tolerance grows with the shift.
    assertClose(model, expected, share + 1e-15 * change.shift);
  }

  @ParameterizedTest(name = "{0}, {1} classes")
  @MethodSource("linearFits")
  void aLinearModelIgnoresTheUnitOfTheWeights(
      String params, int classes, double share, LinearFitter fitter) {
    Data data = base(classes);
    String all = params + " weightCol=weight" + CONVERGED;
    double[] expected = fitter.apply(data.on(SPARK), all);
    for (double scale : new double[] {0x1p-40, 0x1p40}) {
      Data scaled = data.map(point -> point.weighing(scale * point.weight()));
      assertClose(fitter.apply(scaled.on(SPARK), all), expected, share);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"solver=normal", "solver=l-bfgs", "loss=huber"})
  void aRegressionFollowsItsLabel(String params) {
    Data data = base(0);
    String all = params + " weightCol=weight" + CONVERGED;
    double[] expected = regression(data.on(SPARK), all);
    for (Change change : CHANGES) {
      Data moved = data.map(point -> point.labelled(change.of(point.label())));
      double[] model = regression(moved.on(SPARK), all);
      Arrays.setAll(model, j -> j == FEATURES ? change.undo(model[j]) : model[j] / change.scale);
      assertClose(model, expected, 1e-4);
    }
  }

  /** Past 2,048 features, PCA iterates and forms no covariance matrix. */
  @ParameterizedTest
  @ValueSource(ints = {FEATURES, 2100})
  void principalComponentsIgnoreShiftsAndACommonScale(int features) {
    Data data =
        base(0)
            .map(point ->
                point.with(Vectors.dense(Arrays.copyOf(point.features().toArray(), features))));
    XcclPCA pca = new XcclPCA().setInputCol("features").setK(3);
    PCAModel expected = pca.fit(data.on(SPARK));
    for (boolean sparse : SPARSE_OR_NOT) {
      for (Change change : CHANGES) {
        PCAModel model = pca.fit(withEveryFeature(data, change, sparse));
        assertClose(
            model.explainedVariance().toArray(), expected.explainedVariance().toArray(), 1e-8);
        // A component may have either sign.
        double[] cosines = model.pc().transpose().multiply(expected.pc()).toArray();
        assertClose(
            Arrays.stream(cosines).map(Math::abs).toArray(), DenseMatrix.eye(3).toArray(), 1e-6);
      }
    }
  }

  /** Three clusters so far apart that every start finds them. Sparse rows of them stay sparse. */
  private static Data blobs() {
    Random random = new Random(2);
    List<Data.Point> points = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      double[] values = new double[FEATURES];
      values[0] = random.nextInt(64) / 64.0;
      values[1 + i % 3] = 100 + random.nextInt(64) / 64.0;
      points.add(point(0, values).weighing(1 + random.nextInt(3)));
    }
    return new Data("blobs", points);
  }

  @ParameterizedTest
  @ValueSource(strings = {"solver=row", "solver=block"})
  void clustersFollowShiftsAndACommonScale(String params) {
    Data data = blobs();
    double[] expected = sortedCentres(data.on(SPARK), params, CHANGES.get(0));
    for (boolean sparse : SPARSE_OR_NOT) {
      for (Change change : CHANGES) {
        Dataset<Row> frame = withEveryFeature(data, change, sparse);
        assertClose(sortedCentres(frame, params, change), expected, 1e-7);
      }
    }
  }

  @Test
  void cosineClustersIgnoreEachRowsLength() {
    Data data = blobs();
    String params = "distanceMeasure=cosine";
    double[] expected = sortedCentres(data.on(SPARK), params, CHANGES.get(0));
    Random random = new Random(4);
    Consumer<double[]> stretch =
        values -> {
          double scale = Math.exp(random.nextDouble(-30, 30));
          Arrays.setAll(values, j -> scale * values[j]);
        };
    for (boolean sparse : SPARSE_OR_NOT) {
      Dataset<Row> frame = rearranged(data, stretch, sparse);
      assertClose(sortedCentres(frame, params, CHANGES.get(0)), expected, 1e-12);
    }
  }

  /** Undoes {@link #withEveryFeature}. The tolerance is 0, since it is in the features' units. */
  private static double[] sortedCentres(Dataset<Row> frame, String params, Change change) {
    XcclKMeans kMeans = with(new XcclKMeans(), "k=3 tol=0 weightCol=weight " + params);
    return Stream.of(kMeans.fit(frame).clusterCenters())
        .map(centre ->
            IntStream.range(0, FEATURES)
                .mapToDouble(
                    j -> j == 0 ? change.undo(centre.apply(j)) : centre.apply(j) / change.scale)
                .toArray())
        .sorted(Comparator.comparingInt(centre -> Vectors.dense(centre).argmax()))
        .flatMapToDouble(Arrays::stream)
        .toArray();
  }

  @Test
  void lightRowsGiveTheSlopeThroughOneHeavyRow() {
    Data data =
        Data.of(point(3, 1).weighing(1e-7), point(1, 0).weighing(1e10), point(5, 2).weighing(1e-7));
    assertClose(regression(data.on(SPARK), "weightCol=weight"), new double[] {2, 1}, 1e-9);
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
