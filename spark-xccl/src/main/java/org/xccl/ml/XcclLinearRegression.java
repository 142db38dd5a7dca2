package org.xccl.ml;

import java.util.function.Consumer;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.regression.LinearRegression;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;
import org.xccl.job.Progress;
import org.xccl.ml.data.InputColumns;
import org.xccl.ml.data.InstanceEncoder;
import org.xccl.ml.fit.FitRunner;
import org.xccl.ml.fit.StockFallback;
import org.xccl.ml.linear.LinearRegressionAlgorithm;
import org.xccl.ml.linear.LinearSolver;
import org.xccl.ml.linear.RegressionResult;
import org.xccl.ml.shim.Models;
import org.xccl.ml.shim.Summaries;

/**
 * {@link LinearRegression}, fitted inside one barrier stage. It takes the same params and returns
 * the same model class.
 */
public final class XcclLinearRegression extends LinearRegression implements XcclParams {
  private static final long serialVersionUID = 1;

  private transient @Nullable Consumer<Progress> listener;

  /** Makes an estimator with the stock defaults. */
  public XcclLinearRegression() {
    this(Identifiable.randomUID("xcclLinReg"));
  }

  /** Makes an estimator with the stock defaults and this id. */
  public XcclLinearRegression(String uid) {
    super(uid);
  }

  /** Loads a saved estimator of this class or of the stock one. */
  public static XcclLinearRegression load(String path) {
    LinearRegression saved = read().load(path);
    return saved.copyValues(new XcclLinearRegression(saved.uid()), ParamMap.empty());
  }

  @Override
  public LinearRegressionModel train(Dataset<?> data) {
    return StockFallback.fit(uid(), data, () -> fitOnRanks(data), () -> super.train(data));
  }

  private LinearRegressionModel fitOnRanks(Dataset<?> data) {
    LinearRegressionAlgorithm algorithm =
        new LinearRegressionAlgorithm(
            LinearSolver.of(this), getSolver(), getLoss().equals("huber"), getEpsilon());
    RegressionResult.Measured measured =
        FitRunner.of(this, ranks(), backend(), listener)
            .run(
                data,
                new InstanceEncoder(InputColumns.of(this)),
                RegressionResult.Measured.class,
                algorithm);
    RegressionResult result = measured.result();
    LinearSolution solution = new LinearSolution(measured.fitted());
    LinearRegressionModel model =
        Models.linear(uid(), solution.coefficients(), solution.intercept(), result.scale());
    Summaries.attach(
        copyValues(model, ParamMap.empty()),
        data,
        measured.metrics(),
        result.inverseDiagonal(),
        solution.objectiveHistory());
    return model;
  }

  @Override
  public XcclLinearRegression copy(ParamMap extra) {
    XcclLinearRegression copy = defaultCopy(extra);
    copy.listener = listener;
    return copy;
  }

  /** Sets {@link #ranks}. */
  public XcclLinearRegression setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets {@link #backend}. */
  public XcclLinearRegression setBackend(String value) {
    set(backend(), value);
    return this;
  }

  /**
   * Sets a listener that is called for each iteration, on the thread that called {@code fit}. Its
   * step is the iteration's number, and it has the metric {@code "loss"}. Copies of this estimator
   * keep the listener, but it is not saved.
   */
  public XcclLinearRegression onProgress(Consumer<Progress> value) {
    listener = value;
    return this;
  }

  // The stock setters are overridden only so that, in Java, a chain of them keeps this type.

  @Override
  public XcclLinearRegression setRegParam(double value) {
    super.setRegParam(value);
    return this;
  }

  @Override
  public XcclLinearRegression setFitIntercept(boolean value) {
    super.setFitIntercept(value);
    return this;
  }

  @Override
  public XcclLinearRegression setStandardization(boolean value) {
    super.setStandardization(value);
    return this;
  }

  @Override
  public XcclLinearRegression setElasticNetParam(double value) {
    super.setElasticNetParam(value);
    return this;
  }

  @Override
  public XcclLinearRegression setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public XcclLinearRegression setTol(double value) {
    super.setTol(value);
    return this;
  }

  @Override
  public XcclLinearRegression setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public XcclLinearRegression setSolver(String value) {
    super.setSolver(value);
    return this;
  }

  @Override
  public XcclLinearRegression setAggregationDepth(int value) {
    super.setAggregationDepth(value);
    return this;
  }

  @Override
  public XcclLinearRegression setLoss(String value) {
    super.setLoss(value);
    return this;
  }

  @Override
  public XcclLinearRegression setEpsilon(double value) {
    super.setEpsilon(value);
    return this;
  }

  @Override
  public XcclLinearRegression setMaxBlockSizeInMB(double value) {
    super.setMaxBlockSizeInMB(value);
    return this;
  }

  @Override
  public XcclLinearRegression setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public XcclLinearRegression setLabelCol(String value) {
    super.setLabelCol(value);
    return this;
  }

  @Override
  public XcclLinearRegression setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }
}
