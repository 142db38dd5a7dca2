package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.xccl.it.ml.Compare.assertClose;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.classification.LinearSVC;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.OneVsRest;
import org.apache.spark.ml.classification.OneVsRestModel;
import org.apache.spark.ml.clustering.KMeans;
import org.apache.spark.ml.evaluation.BinaryClassificationEvaluator;
import org.apache.spark.ml.evaluation.RegressionEvaluator;
import org.apache.spark.ml.feature.PCA;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.regression.LinearRegression;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.ml.tuning.TrainValidationSplit;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.xccl.it.TestCluster;
import org.xccl.job.Progress;
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLinearRegression;
import org.xccl.ml.XcclLinearSVC;
import org.xccl.ml.XcclLogisticRegression;
import org.xccl.ml.XcclPCA;

class PipelinesTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(2);

  @TempDir Path folder;

  static Stream<Arguments> pairs() {
    return Stream.of(
        arguments(new XcclLogisticRegression("same"), new LogisticRegression("same")),
        arguments(new XcclLinearSVC("same"), new LinearSVC("same")),
        arguments(new XcclLinearRegression("same"), new LinearRegression("same")),
        arguments(new XcclKMeans("same"), new KMeans("same")),
        arguments(new XcclPCA("same"), new PCA("same")));
  }

  @ParameterizedTest
  @MethodSource("pairs")
  void hasTheStockParamsAndDefaultsAndTwoMore(Params ours, Params stock) {
    List<String> expected = new ArrayList<>(List.of("ranks", "backend"));
    for (Param<?> param : stock.params()) {
      expected.add(param.name());
      assertThat(ours.getDefault(ours.getParam(param.name()))).isEqualTo(stock.getDefault(param));
    }
    assertThat(Stream.of(ours.params()).map(Param::name))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private static Pipeline everyEstimator() {
    return new Pipeline()
        .setStages(
            new PipelineStage[] {
              new XcclPCA().setInputCol("features").setOutputCol("pca").setK(3).setRanks(1),
              new XcclKMeans().setFeaturesCol("pca").setPredictionCol("cluster").setK(4).setSeed(5),
              new XcclLinearRegression().setPredictionCol("linear").setBackend("cpu"),
              new XcclLinearSVC()
                  .setPredictionCol("svc")
                  .setRawPredictionCol("margin")
                  .setMaxIter(9),
              new XcclLogisticRegression().setRegParam(0.25).setRanks(2).setBackend("cpu")
            });
  }

  @Test
  void aPipelineSavesItselfAndModelsThatNameNoClassOfOurs() throws IOException {
    Dataset<Row> frame = Data.heart().on(SPARK);
    everyEstimator().save(path("estimators"));
    Pipeline loaded = Pipeline.load(path("estimators"));
    assertIsEveryEstimator(loaded);

    PipelineModel model = loaded.fit(frame);
    model.save(path("model"));
    assertThat(PipelineModel.load(path("model")).transform(frame).collectAsList())
        .isEqualTo(model.transform(frame).collectAsList());
    try (Stream<Path> files = Files.walk(folder.resolve("model"))) {
      List<Path> metadata =
          files.filter(file -> file.toString().contains("metadata/part-")).toList();
      assertThat(metadata).hasSize(6);
      for (Path file : metadata) {
        assertThat(file).content().doesNotContain("org.xccl", "\"ranks\"", "\"backend\"");
      }
    }
  }

  /** Release 0.1 saved {@link #everyEstimator} there, on Spark 3.5. Never write it again. */
  @Test
  void opensWhatTheFirstReleaseSaved() {
    SPARK.session();
    assertIsEveryEstimator(Pipeline.load(Data.resource("saved-0.1").toString()));
  }

  private static void assertIsEveryEstimator(Pipeline loaded) {
    PipelineStage[] expected = everyEstimator().getStages();
    assertThat(loaded.getStages()).hasSameSizeAs(expected);
    for (int i = 0; i < expected.length; i++) {
      PipelineStage stage = loaded.getStages()[i];
      assertThat(stage).hasSameClassAs(expected[i]);
      for (Param<?> param : expected[i].params()) {
        assertThat(stage.get(stage.getParam(param.name()))).isEqualTo(expected[i].get(param));
      }
    }
  }

  @Test
  void eachEstimatorLoadsItsOwnAndTheStockOnes() throws IOException {
    SPARK.session();
    new XcclLogisticRegression().setRanks(3).save(path("logistic"));
    assertThat(XcclLogisticRegression.load(path("logistic")).getRanks()).isEqualTo(3);
    new XcclLinearSVC().setBackend("nccl").save(path("svc"));
    assertThat(XcclLinearSVC.load(path("svc")).getBackend()).isEqualTo("nccl");
    new XcclLinearRegression().setLoss("huber").save(path("linear"));
    assertThat(XcclLinearRegression.load(path("linear")).getLoss()).isEqualTo("huber");
    new XcclPCA().setK(2).save(path("pca"));
    assertThat(XcclPCA.load(path("pca")).getK()).isEqualTo(2);
    new KMeans().setK(9).save(path("stock"));
    assertThat(XcclKMeans.load(path("stock")).setRanks(1).getK()).isEqualTo(9);
  }

  @Test
  void worksInOneVsRest() throws IOException {
    Dataset<Row> frame = Data.wine().on(SPARK);
    new OneVsRest()
        .setClassifier(new XcclLinearSVC().setRegParam(0.01))
        .setWeightCol("weight")
        .setParallelism(3)
        .save(path("ovr"));
    OneVsRest loaded = OneVsRest.load(path("ovr"));
    assertThat(loaded.getClassifier()).isInstanceOf(XcclLinearSVC.class);
    loaded.fit(frame).save(path("model"));
    Dataset<Row> predicted = OneVsRestModel.load(path("model")).transform(frame);
    assertThat(predicted.where("prediction != label").count()).isLessThan(5);
  }

  @Test
  void worksInAParallelCrossValidator() throws IOException {
    List<Progress> seen = new CopyOnWriteArrayList<>();
    XcclLogisticRegression logistic = new XcclLogisticRegression().onProgress(seen::add);
    ParamMap[] grid =
        new ParamGridBuilder()
            .addGrid(logistic.regParam(), new double[] {10, 0.01})
            .addGrid(logistic.elasticNetParam(), new double[] {1})
            .addGrid(logistic.ranks(), new int[] {1, 2})
            .build();
    new CrossValidator()
        .setEstimator(logistic)
        .setEstimatorParamMaps(grid)
        .setEvaluator(new BinaryClassificationEvaluator())
        .setNumFolds(2)
        .setParallelism(4)
        .fit(Data.heart().on(SPARK))
        .save(path("cv"));
    CrossValidatorModel loaded = CrossValidatorModel.load(path("cv"));
    assertThat(loaded.getEstimator()).isInstanceOf(XcclLogisticRegression.class);
    assertThat(((LogisticRegressionModel) loaded.bestModel()).getRegParam()).isEqualTo(0.01);
    assertThat(seen).filteredOn(each -> each.step() == 0).hasSize(2 * 4 + 1);
  }

  @Test
  void worksInATrainValidationSplit() throws IOException {
    XcclLinearRegression linear = new XcclLinearRegression();
    new TrainValidationSplit()
        .setEstimator(linear)
        .setEstimatorParamMaps(
            new ParamGridBuilder().addGrid(linear.regParam(), new double[] {1e4, 1}).build())
        .setEvaluator(new RegressionEvaluator())
        .save(path("split"));
    TrainValidationSplit loaded = TrainValidationSplit.load(path("split"));
    assertThat(loaded.getEstimator()).isInstanceOf(XcclLinearRegression.class);
    Model<?> best = loaded.fit(Data.diabetes().on(SPARK)).bestModel();
    assertThat(((LinearRegressionModel) best).getRegParam()).isEqualTo(1);
  }

  @Test
  void takesOtherColumnTypesAndEmptyPartitions() {
    Dataset<Row> frame = Data.heart().map(p -> p.weighing(Math.rint(p.weight()))).on(SPARK);
    Dataset<Row> other =
        frame
            .selectExpr("cast(weight as int) w", "features x", "cast(label as decimal(3, 1)) y")
            .union(frame.selectExpr("weight", "features", "label").where("label > 5"));
    XcclLogisticRegression estimator =
        new XcclLogisticRegression().setWeightCol("weight").setTol(0);
    double[] expected = estimator.fit(frame).coefficients().toArray();
    estimator.setFeaturesCol("x").setLabelCol("y").setWeightCol("w");
    assertClose(estimator.fit(other).coefficients().toArray(), expected, 1e-6);
  }

  private String path(String name) {
    return folder.resolve(name).toString();
  }
}
