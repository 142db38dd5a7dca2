package org.xccl.ml;

import java.util.Locale;
import java.util.function.Consumer;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;
import org.xccl.job.Progress;
import org.xccl.ml.data.InputColumns;
import org.xccl.ml.data.InstanceEncoder;
import org.xccl.ml.fit.FitRunner;
import org.xccl.ml.fit.StockFallback;
import org.xccl.ml.linear.LinearSolver;
import org.xccl.ml.linear.LogisticBounds;
import org.xccl.ml.linear.LogisticRegressionAlgorithm;
import org.xccl.ml.shim.Labels;
import org.xccl.ml.shim.Models;
import org.xccl.ml.shim.Summaries;

/**
 * {@link LogisticRegression}, fitted inside one barrier stage. It takes the same params and returns
 * the same model class. It is binomial or multinomial.
 */
public final class XcclLogisticRegression extends LogisticRegression implements XcclParams {
  private static final long serialVersionUID = 1;

  private LogisticAlgorithm.@Nullable Start initial;
  private transient @Nullable Consumer<Progress> listener;

  /** Makes an estimator with the stock defaults. */
  public XcclLogisticRegression() {
    this(Identifiable.randomUID("xcclLogReg"));
  }

  /** Makes an estimator with the stock defaults and this id. */
  public XcclLogisticRegression(String uid) {
    super(uid);
  }

  /** Loads a saved estimator of this class or of the stock one. */
  public static XcclLogisticRegression load(String path) {
    LogisticRegression saved = read().load(path);
    return saved.copyValues(new XcclLogisticRegression(saved.uid()), ParamMap.empty());
  }

  @Override
  public LogisticRegressionModel train(Dataset<?> data) {
    return StockFallback.fit(uid(), data, () -> fitOnRanks(data), () -> super.train(data));
  }

  private LogisticRegressionModel fitOnRanks(Dataset<?> data) {
    LogisticRegressionAlgorithm algorithm =
        new LogisticRegressionAlgorithm(
            LinearSolver.of(this),
            getFamily().toLowerCase(Locale.ROOT),
            Labels.declaredClasses(data.schema().apply(getLabelCol())),
            isDefined(thresholds()) ? getOrDefault(thresholds()).length : 0,
            LogisticBounds.of(this),
            initial == null
                ? null
                : new LogisticRegressionAlgorithm.InitialModel(
                    initial.coefficients(), initial.intercepts()));
    LogisticRegressionAlgorithm.Result result =
        FitRunner.of(this, ranks(), backend(), listener)
            .run(
                data,
                new InstanceEncoder(InputColumns.of(this).withClasses(Integer.MAX_VALUE)),
                LogisticRegressionAlgorithm.Result.class,
                algorithm);

    LinearSolution solution = new LinearSolution(result.fitted());
    LogisticRegressionModel model =
        Models.logistic(
            uid(),
            solution.coefficientMatrix(),
            solution.interceptVector(),
            result.classes(),
            result.multinomial());
    Summaries.attach(copyValues(model, ParamMap.empty()), data, solution.objectiveHistory());
    return model;
  }

  /**
   * Starts the fit from this model's coefficients. The initial model is not a param, so it is
   * neither copied nor saved.
   */
  @Override
  public XcclLogisticRegression setInitialModel(LogisticRegressionModel model) {
    super.setInitialModel(model); // for the stock fit
    initial = new LogisticAlgorithm.Start(model.coefficientMatrix(), model.interceptVector());
    return this;
  }

  @Override
  public XcclLogisticRegression copy(ParamMap extra) {
    XcclLogisticRegression copy = defaultCopy(extra);
    copy.listener = listener;
    return copy;
  }

  /** Sets {@link #ranks}. */
  public XcclLogisticRegression setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets {@link #backend}. */
  public XcclLogisticRegression setBackend(String value) {
    set(backend(), value);
    return this;
  }

  /**
   * Sets a listener that is called for each iteration, on the thread that called {@code fit}. Its
   * step is the iteration's number, and it has the metric {@code "loss"}. Copies of this estimator
   * keep the listener, but it is not saved.
   */
  public XcclLogisticRegression onProgress(Consumer<Progress> value) {
    listener = value;
    return this;
  }

  // The stock setters are overridden only so that, in Java, a chain of them keeps this type.

  @Override
  public XcclLogisticRegression setRegParam(double value) {
    super.setRegParam(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setElasticNetParam(double value) {
    super.setElasticNetParam(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setTol(double value) {
    super.setTol(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setFitIntercept(boolean value) {
    super.setFitIntercept(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setFamily(String value) {
    super.setFamily(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setStandardization(boolean value) {
    super.setStandardization(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setThreshold(double value) {
    super.setThreshold(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setThresholds(double[] value) {
    super.setThresholds(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setAggregationDepth(int value) {
    super.setAggregationDepth(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setLowerBoundsOnCoefficients(Matrix value) {
    super.setLowerBoundsOnCoefficients(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setUpperBoundsOnCoefficients(Matrix value) {
    super.setUpperBoundsOnCoefficients(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setLowerBoundsOnIntercepts(Vector value) {
    super.setLowerBoundsOnIntercepts(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setUpperBoundsOnIntercepts(Vector value) {
    super.setUpperBoundsOnIntercepts(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setMaxBlockSizeInMB(double value) {
    super.setMaxBlockSizeInMB(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setLabelCol(String value) {
    super.setLabelCol(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setRawPredictionCol(String value) {
    super.setRawPredictionCol(value);
    return this;
  }

  @Override
  public XcclLogisticRegression setProbabilityCol(String value) {
    super.setProbabilityCol(value);
    return this;
  }
}
