package org.xccl.ml;

import java.util.function.Consumer;
import org.apache.spark.ml.classification.LinearSVC;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;
import org.xccl.job.Progress;
import org.xccl.ml.data.InputColumns;
import org.xccl.ml.data.InstanceEncoder;
import org.xccl.ml.fit.FitRunner;
import org.xccl.ml.fit.StockFallback;
import org.xccl.ml.linear.FittedModel;
import org.xccl.ml.linear.LinearSolver;
import org.xccl.ml.linear.LinearSvcAlgorithm;
import org.xccl.ml.shim.Labels;
import org.xccl.ml.shim.Models;
import org.xccl.ml.shim.Summaries;

/**
 * {@link LinearSVC}, fitted inside one barrier stage. It takes the same params and returns the same
 * model class.
 */
public final class XcclLinearSVC extends LinearSVC implements XcclParams {
  private static final long serialVersionUID = 1;

  private transient @Nullable Consumer<Progress> listener;

  /** Makes an estimator with the stock defaults. */
  public XcclLinearSVC() {
    this(Identifiable.randomUID("xcclLinearSvc"));
  }

  /** Makes an estimator with the stock defaults and this id. */
  public XcclLinearSVC(String uid) {
    super(uid);
  }

  /** Loads a saved estimator of this class or of the stock one. */
  public static XcclLinearSVC load(String path) {
    LinearSVC saved = read().load(path);
    return saved.copyValues(new XcclLinearSVC(saved.uid()), ParamMap.empty());
  }

  @Override
  public LinearSVCModel train(Dataset<?> data) {
    return StockFallback.fit(uid(), data, () -> fitOnRanks(data), () -> super.train(data));
  }

  private LinearSVCModel fitOnRanks(Dataset<?> data) {
    int declared = Labels.declaredClasses(data.schema().apply(getLabelCol()));
    FittedModel fitted =
        FitRunner.of(this, ranks(), backend(), listener)
            .run(
                data,
                new InstanceEncoder(InputColumns.of(this).withClasses(2)),
                FittedModel.class,
                new LinearSvcAlgorithm(LinearSolver.of(this), declared));
    LinearSolution solution = new LinearSolution(fitted);
    LinearSVCModel model = Models.svc(uid(), solution.coefficients(), solution.intercept());
    Summaries.attach(copyValues(model, ParamMap.empty()), data, solution.objectiveHistory());
    return model;
  }

  @Override
  public XcclLinearSVC copy(ParamMap extra) {
    XcclLinearSVC copy = defaultCopy(extra);
    copy.listener = listener;
    return copy;
  }

  /** Sets {@link #ranks}. */
  public XcclLinearSVC setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets {@link #backend}. */
  public XcclLinearSVC setBackend(String value) {
    set(backend(), value);
    return this;
  }

  /**
   * Sets a listener that is called for each iteration, on the thread that called {@code fit}. Its
   * step is the iteration's number, and it has the metric {@code "loss"}. Copies of this estimator
   * keep the listener, but it is not saved.
   */
  public XcclLinearSVC onProgress(Consumer<Progress> value) {
    listener = value;
    return this;
  }

  // The stock setters are overridden only so that, in Java, a chain of them keeps this type.

  @Override
  public XcclLinearSVC setRegParam(double value) {
    super.setRegParam(value);
    return this;
  }

  @Override
  public XcclLinearSVC setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public XcclLinearSVC setFitIntercept(boolean value) {
    super.setFitIntercept(value);
    return this;
  }

  @Override
  public XcclLinearSVC setTol(double value) {
    super.setTol(value);
    return this;
  }

  @Override
  public XcclLinearSVC setStandardization(boolean value) {
    super.setStandardization(value);
    return this;
  }

  @Override
  public XcclLinearSVC setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public XcclLinearSVC setThreshold(double value) {
    super.setThreshold(value);
    return this;
  }

  @Override
  public XcclLinearSVC setAggregationDepth(int value) {
    super.setAggregationDepth(value);
    return this;
  }

  @Override
  public XcclLinearSVC setMaxBlockSizeInMB(double value) {
    super.setMaxBlockSizeInMB(value);
    return this;
  }

  @Override
  public XcclLinearSVC setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public XcclLinearSVC setLabelCol(String value) {
    super.setLabelCol(value);
    return this;
  }

  @Override
  public XcclLinearSVC setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public XcclLinearSVC setRawPredictionCol(String value) {
    super.setRawPredictionCol(value);
    return this;
  }
}
