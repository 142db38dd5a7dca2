package org.xccl.ml.shim;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import org.apache.spark.ml.classification.BinaryLogisticRegressionTrainingSummaryImpl;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LinearSVCTrainingSummaryImpl;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.LogisticRegressionTrainingSummaryImpl;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.clustering.KMeansSummary;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.shared.HasWeightCol;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.regression.LinearRegressionTrainingSummary;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.xccl.XcclException;
import scala.Option;

/** Gives the stock models their training summaries, which only MLlib may make and set. */
public final class Summaries {
  private Summaries() {}

  public static void attach(LogisticRegressionModel model, Dataset<?> data, double[] history) {
    var found = model.findSummaryModel();
    Dataset<Row> predictions = found._1().transform(data);
    String label = model.getLabelCol();
    String features = model.getFeaturesCol();
    model.setSummary(
        Option.apply(
            model.numClasses() <= 2
                ? new BinaryLogisticRegressionTrainingSummaryImpl(
                    predictions, found._2(), found._3(), label, features, weight(model), history)
                : new LogisticRegressionTrainingSummaryImpl(
                    predictions, found._2(), found._3(), label, features, weight(model), history)));
  }

  public static void attach(LinearSVCModel model, Dataset<?> data, double[] history) {
    var found = model.findSummaryModel();
    model.setSummary(
        Option.apply(
            new LinearSVCTrainingSummaryImpl(
                found._1().transform(data),
                found._2(),
                found._3(),
                model.getLabelCol(),
                weight(model),
                history)));
  }

  public static void attach(KMeansModel model, Dataset<?> data, int iterations, double cost) {
    model.setSummary(
        Option.apply(
            new KMeansSummary(
                model.transform(data),
                model.getPredictionCol(),
                model.getFeaturesCol(),
                model.getK(),
                iterations,
                cost)));
  }

  /**
   * The weight column's name. If none is set, MLlib passes its summaries the name "weightCol", and
   * so does this.
   */
  private static String weight(HasWeightCol model) {
    return model.isDefined(model.weightCol()) ? model.getWeightCol() : "weightCol";
  }

  /**
   * The summary derives standard errors from {@code inverseDiagonal}, the diagonal of the inverse
   * of the normal equations' matrix. A single 0 means that there are none.
   */
  public static void attach(
      LinearRegressionModel model,
      Dataset<?> data,
      RegressionMetrics metrics,
      double[] inverseDiagonal,
      double[] history) {
    LinearRegressionModel fitted = model.copy(ParamMap.empty());
    model.setSummary(
        Option.apply(
            RegressionSummary.of(
                metrics, history, () -> stockSummary(fitted, data, inverseDiagonal, history))));
  }

  /**
   * Calls the stock constructor by reflection, because older releases of Spark pass it the model,
   * and newer ones pass it several of the model's values instead.
   */
  private static LinearRegressionTrainingSummary stockSummary(
      LinearRegressionModel model, Dataset<?> data, double[] inverseDiagonal, double[] history) {
    var found = model.findSummaryModelAndPredictionCol();
    Dataset<Row> predictions = found._1().transform(data);
    Constructor<?> constructor = LinearRegressionTrainingSummary.class.getConstructors()[0];
    String label = model.getLabelCol();
    String features = model.getFeaturesCol();
    double[] estimates =
        Arrays.copyOf(
            model.coefficients().toArray(),
            model.numFeatures() + (model.getFitIntercept() ? 1 : 0));
    if (model.getFitIntercept()) {
      estimates[model.numFeatures()] = model.intercept();
    }
    Object[] arguments =
        constructor.getParameterTypes()[4] == LinearRegressionModel.class
            ? new Object[] {
              predictions, found._2(), label, features, found._1(), inverseDiagonal, history
            }
            : new Object[] {
              predictions,
              found._2(),
              label,
              features,
              model.isDefined(model.weightCol()) ? model.getWeightCol() : "",
              model.numFeatures(),
              model.getFitIntercept(),
              inverseDiagonal,
              history,
              estimates
            };
    try {
      return (LinearRegressionTrainingSummary) constructor.newInstance(arguments);
    } catch (InvocationTargetException e) {
      throw new XcclException("The training summary failed: " + e.getCause(), e.getCause());
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw new XcclException("This version of Spark is not supported: " + e, e);
    }
  }
}
