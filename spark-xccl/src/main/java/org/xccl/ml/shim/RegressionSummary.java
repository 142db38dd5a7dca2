package org.xccl.ml.shim;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.ml.regression.LinearRegressionSummary;
import org.apache.spark.ml.regression.LinearRegressionTrainingSummary;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import org.objenesis.ObjenesisHelper;

/**
 * A linear regression's summary that holds the metrics which the ranks computed. The stock
 * constructor, in Spark 3.5 and 4.x alike, computes them with a Spark job over the training data,
 * which takes as long as a whole fit by normal equations. So this subclass is instantiated without
 * running any constructor. It makes a stock summary only when it is asked for something other than
 * those metrics.
 */
final class RegressionSummary extends LinearRegressionTrainingSummary {
  private static final long serialVersionUID = 1;

  /**
   * Whether this class overrides every stock method. If a later Spark adds a getter, it would read
   * a field that no constructor has set, so the stock summary is then used instead.
   */
  private static final boolean OVERRIDES_ALL =
      Stream.of(RegressionSummary.class.getMethods()).noneMatch(RegressionSummary::isStock);

  private RegressionMetrics metrics;
  private double[] history;
  private transient @Nullable Supplier<LinearRegressionTrainingSummary> stockFactory;
  private @Nullable LinearRegressionTrainingSummary stock;

  @SuppressWarnings("NullAway") // never called
  private RegressionSummary() {
    super(null, null, null, null, null, 0, false, null, null, null);
  }

  static LinearRegressionTrainingSummary of(
      RegressionMetrics metrics,
      double[] history,
      Supplier<LinearRegressionTrainingSummary> stockFactory) {
    if (!OVERRIDES_ALL) {
      return stockFactory.get();
    }
    RegressionSummary summary = ObjenesisHelper.newInstance(RegressionSummary.class);
    summary.metrics = metrics;
    summary.history = history;
    summary.stockFactory = stockFactory;
    return summary;
  }

  private static boolean isStock(Method method) {
    Class<?> owner = method.getDeclaringClass();
    return !Modifier.isStatic(method.getModifiers())
        && (owner == LinearRegressionSummary.class
            || owner == LinearRegressionTrainingSummary.class);
  }

  private synchronized LinearRegressionTrainingSummary stock() {
    if (stock == null) {
      if (stockFactory == null) {
        throw new IllegalStateException("A serialized copy of a summary lacks the training data.");
      }
      stock = stockFactory.get();
    }
    return stock;
  }

  @Override
  public double[] objectiveHistory() {
    return history;
  }

  @Override
  public int totalIterations() {
    return history.length - 1;
  }

  @Override
  public double rootMeanSquaredError() {
    return Math.sqrt(meanSquaredError());
  }

  @Override
  public double explainedVariance() {
    return metrics.explainedVariance();
  }

  @Override
  public double meanAbsoluteError() {
    return metrics.meanAbsoluteError();
  }

  @Override
  public double meanSquaredError() {
    return metrics.meanSquaredError();
  }

  @Override
  public double r2() {
    return metrics.r2();
  }

  @Override
  public double r2adj() {
    return metrics.r2adj();
  }

  @Override
  public long numInstances() {
    return metrics.numInstances();
  }

  @Override
  public long degreesOfFreedom() {
    return metrics.degreesOfFreedom();
  }

  @Override
  public double[] diagInvAtWA() {
    return stock().diagInvAtWA();
  }

  @Override
  public double[] coefficientArray() {
    return stock().coefficientArray();
  }

  @Override
  public Dataset<Row> predictions() {
    return stock().predictions();
  }

  @Override
  public Dataset<Row> residuals() {
    return stock().residuals();
  }

  @Override
  public String predictionCol() {
    return stock().predictionCol();
  }

  @Override
  public String labelCol() {
    return stock().labelCol();
  }

  @Override
  public String featuresCol() {
    return stock().featuresCol();
  }

  @Override
  public double[] devianceResiduals() {
    return stock().devianceResiduals();
  }

  @Override
  public double[] coefficientStandardErrors() {
    return stock().coefficientStandardErrors();
  }

  @Override
  public double[] tValues() {
    return stock().tValues();
  }

  @Override
  public double[] pValues() {
    return stock().pValues();
  }
}
