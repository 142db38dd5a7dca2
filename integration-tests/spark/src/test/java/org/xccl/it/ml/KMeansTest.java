package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.xccl.it.ml.Compare.assertClose;
import static org.xccl.it.ml.Compare.with;
import static org.xccl.it.ml.Data.point;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.clustering.KMeans;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.it.TestCluster;
import org.xccl.ml.XcclKMeans;

class KMeansTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(2);

  static Stream<Arguments> grid() {
    return Stream.of(
        arguments(Data.digits(), "k=10"),
        arguments(Data.wine(), "k=3 weightCol=weight"),
        arguments(Data.cancer().mixed(), "k=5 initSteps=3"),
        arguments(Data.heart(), "k=4 distanceMeasure=cosine"),
        arguments(Data.random(500, 40, 4, 2), "k=6 initMode=random"));
  }

  @ParameterizedTest
  @MethodSource("grid")
  void costsNoMoreThanMllibOverSeveralSeeds(Data data, String params) {
    Dataset<Row> frame = data.on(SPARK);
    double ours = 0;
    double stock = 0;
    for (int seed = 1; seed <= 3; seed++) {
      ours += cost(data, with(new XcclKMeans(), params).setSeed(seed).fit(frame));
      stock += cost(data, with(new KMeans(), params).setSolver("row").setSeed(seed).fit(frame));
    }
    assertThat(ours).isLessThan(1.01 * stock);
  }

  @ParameterizedTest
  @ValueSource(strings = {"euclidean", "cosine"})
  void endsWhereTheSummarySaysItDoes(String measure) {
    Data data = Data.digits().mixed();
    XcclKMeans estimator =
        with(
            new XcclKMeans(), "k=12 tol=0 maxIter=200 weightCol=weight distanceMeasure=" + measure);
    KMeansModel model = estimator.fit(data.on(SPARK));
    assertClose(model.summary().trainingCost(), cost(data, model), 1e-9);
    assertThat(model.summary().numIter()).isBetween(2, 199);
    assertThat(model.summary().clusterSizes()).hasSize(12).doesNotContain(0);
    assertThat(Arrays.stream(model.summary().clusterSizes()).sum()).isEqualTo(1797);
    assertThat(model.parent()).isSameAs(estimator);
  }

  @Test
  void aSeedGivesOneModelWhateverTheRanksBlocksAndSolver() {
    Dataset<Row> frame = Data.random(900, 30, 4, 2).mixed().on(SPARK, 5);
    double[] expected = centres(new XcclKMeans().setK(7).fit(frame));
    assertThat(centres(new XcclKMeans().setK(7).fit(frame))).isEqualTo(expected);
    for (String params : List.of("ranks=1", "solver=row", "solver=block maxBlockSizeInMB=0.001")) {
      assertClose(centres(with(new XcclKMeans().setK(7), params).fit(frame)), expected, 1e-12);
    }
    assertThat(centres(new XcclKMeans().setK(7).setSeed(1).fit(frame))).isNotEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"k-means||", "random"})
  void makesNoMoreClustersThanThereArePoints(String mode) {
    Dataset<Row> frame =
        Data.of(point(0, 1, 1), point(0, 1, 1), point(0, 5, 0), point(0, 0, 9).weighing(0.5))
            .on(SPARK);
    String params = "k=6 weightCol=weight initMode=" + mode;
    assertThat(with(new XcclKMeans(), params).fit(frame).clusterCenters())
        .containsExactlyInAnyOrder(with(new KMeans(), params).fit(frame).clusterCenters());
  }

  @ParameterizedTest
  @ValueSource(strings = {"k-means||", "random"})
  void rowsOfOneDirectionAreOnePointForCosineDistance(String mode) {
    Dataset<Row> frame =
        Data.of(point(0, 1, 1), point(0, 3, 3), point(0, 7, 7), point(0, -1, -1)).on(SPARK);
    String params =
        "distanceMeasure=cosine initMode=" + mode + (mode.equals("random") ? " k=4" : " k=3");
    assertThat(with(new XcclKMeans(), params).fit(frame).clusterCenters()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"k-means||,0", "random,0", "k-means||,1e-30", "random,1e-30"})
  void rowsWithNextToNoWeightTakeNoCentre(String mode, double weight) {
    Stream<Data.Point> heavy = Stream.of(0, 1, 10, 11).map(x -> point(0, x));
    Stream<Data.Point> light =
        IntStream.range(0, 996).mapToObj(i -> point(0, 1000 + i).weighing(weight));
    Dataset<Row> frame = new Data("", Stream.concat(light, heavy).toList()).on(SPARK);
    for (int seed = 0; seed < 5; seed++) {
      XcclKMeans estimator = with(new XcclKMeans(), "k=2 weightCol=weight initMode=" + mode);
      assertClose(estimator.setSeed(seed).fit(frame).summary().trainingCost(), 1, 1e-9);
    }
  }

  @Test
  void separatesClustersFarFromZero() {
    Data data =
        new Data(
            "", IntStream.range(0, 90).mapToObj(i -> point(0, 1e10 + i % 3, i / 900.0)).toList());
    Vector[] centres = new XcclKMeans().setK(3).fit(data.on(SPARK)).clusterCenters();
    assertThat(Stream.of(centres).map(centre -> centre.apply(0) - 1e10))
        .containsExactlyInAnyOrder(0.0, 1.0, 2.0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"float", "double"})
  void readsArrayColumns(String type) {
    Dataset<Row> frame =
        SPARK
            .session()
            .range(10)
            .selectExpr("array(%1$s(id & 1), %1$s(7)) features".formatted(type));
    assertThat(new XcclKMeans().fit(frame).clusterCenters())
        .containsExactlyInAnyOrder(point(0, 0, 7).features(), point(0, 1, 7).features());
  }

  private static double[] centres(KMeansModel model) {
    return Stream.of(model.clusterCenters())
        .flatMapToDouble(c -> Arrays.stream(c.toArray()))
        .toArray();
  }

  private static double cost(Data data, KMeansModel model) {
    Vector[] centres = model.clusterCenters();
    double cost = 0;
    for (Data.Point point : data.points()) {
      Vector row = point.features();
      Vector centre = centres[model.predict(row)];
      double distance =
          model.getDistanceMeasure().equals("cosine")
              ? 1 - row.dot(centre) / Vectors.norm(row, 2) / Vectors.norm(centre, 2)
              : Vectors.sqdist(row, centre);
      cost += distance * (model.isDefined(model.weightCol()) ? point.weight() : 1);
    }
    return cost;
  }
}
