package org.xccl.examples;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.feature.StringIndexer;
import org.apache.spark.ml.feature.StringIndexerModel;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.xccl.ml.XcclLogisticRegression;

/**
 * An ordinary Spark ML pipeline with cross-validation, in which one class name is ours.
 *
 * <p>The arguments are a CSV, Parquet or LIBSVM file and then options as {@code key=value}; see
 * {@link UserTable#read}. Without any, it classifies the breast cancer data.
 */
final class PipelineExample {
  private static final double[] PENALTIES = {0.001, 0.01, 0.1};
  private static final int MAX_CLASSES = 100;

  private PipelineExample() {}

  static void run(JavaSparkContext context, List<String> arguments) {
    SparkSession spark = SparkSession.builder().config(context.getConf()).getOrCreate();
    if (arguments.isEmpty()) {
      tune(breastCancer(spark));
      return;
    }
    // Spark would log a bad file's failed tasks, whose cause the one message below gives.
    context.setLogLevel("OFF");
    try {
      tune(UserTable.read(spark, arguments.get(0), options(arguments)));
    } catch (Exception e) { // Scala throws Spark's exceptions without declaring them
      throw new UnusableFileException(arguments.get(0), explain(e), e);
    }
  }

  private static void tune(UserTable table) {
    StringIndexerModel classes =
        new StringIndexer().setInputCol(UserTable.LABEL).setOutputCol("label").fit(table.rows());
    int count = classes.labelsArray()[0].length;
    if (count < 2 || count > MAX_CLASSES) {
      throw new IllegalArgumentException(
          "The label must have 2 to %s classes, but has %s. Choose another with label=NAME."
              .formatted(MAX_CLASSES, count));
    }
    Dataset<Row> data = classes.transform(table.rows());
    Dataset<Row>[] split = data.randomSplit(new double[] {0.8, 0.2}, 1);
    System.out.println(data.count() + " rows, in the classes " + List.of(classes.labelsArray()[0]));

    VectorAssembler assembler =
        new VectorAssembler()
            .setInputCols(table.features().toArray(String[]::new))
            .setOutputCol("features");
    XcclLogisticRegression logistic = new XcclLogisticRegression();
    var accuracy = new MulticlassClassificationEvaluator().setMetricName("accuracy");
    CrossValidatorModel model =
        new CrossValidator()
            .setEstimator(new Pipeline().setStages(new PipelineStage[] {assembler, logistic}))
            .setEstimatorParamMaps(
                new ParamGridBuilder().addGrid(logistic.regParam(), PENALTIES).build())
            .setEvaluator(accuracy)
            .setNumFolds(3)
            .setParallelism(2)
            .fit(split[0]);

    for (int i = 0; i < PENALTIES.length; i++) {
      System.out.printf(
          Locale.ROOT,
          "regParam %-6s cross-validated accuracy %.3f%n",
          PENALTIES[i],
          model.avgMetrics()[i]);
    }
    System.out.printf(
        Locale.ROOT,
        "The best model's accuracy on the held-out fifth: %.3f%n",
        accuracy.evaluate(model.transform(split[1])));
  }

  private static UserTable breastCancer(SparkSession spark) {
    List<Row> rows =
        BreastCancer.load().stream()
            .map(row ->
                RowFactory.create(
                    BreastCancer.label(row) == 0 ? "malignant" : "benign",
                    Vectors.dense(Arrays.copyOf(row, BreastCancer.FEATURES - 1))))
            .toList();
    StructType schema =
        new StructType()
            .add(UserTable.LABEL, DataTypes.StringType)
            .add("cells", SQLDataTypes.VectorType());
    return new UserTable(spark.createDataFrame(rows, schema), List.of("cells"));
  }

  private static Map<String, String> options(List<String> arguments) {
    Map<String, String> options = new HashMap<>();
    for (String argument : arguments.subList(1, arguments.size())) {
      String[] parts = argument.split("=", 2);
      if (parts.length < 2) {
        throw new IllegalArgumentException("An option must be key=value, but one is " + argument);
      }
      options.put(parts[0], parts[1]);
    }
    return options;
  }

  /** Spark wraps a reader's error in those of its job, so the innermost says the most. */
  private static String explain(Exception e) {
    List<Throwable> chain = ExceptionUtils.getThrowableList(e);
    if (e instanceof IllegalArgumentException || chain.size() == 1) {
      return String.valueOf(e.getMessage());
    }
    String cause = ExceptionUtils.getRootCauseMessage(e).lines().findFirst().orElse("");
    return "Spark stopped with " + cause;
  }
}
