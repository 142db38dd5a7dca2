package org.xccl.ml;

import org.xccl.common.Preconditions;
import org.xccl.job.Progress;
import org.xccl.ml.data.InputColumns;
import org.xccl.ml.data.InstanceEncoder;
import org.xccl.ml.fit.FitRunner;
import org.xccl.ml.linear.FittedModel;
import org.xccl.ml.linear.LinearSolver;
import org.xccl.ml.linear.MarginLossAlgorithm;
import org.xccl.ml.linear.Penalty;
import static java.util.Objects.requireNonNull;
import java.util.function.Consumer;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;



/**
 * Fits a linear model to your own loss, on the estimators' path: it checks and packs the rows,
 * standardises them, runs L-BFGS on all ranks, and goes on after a lost executor. It minimises the
 * rows' weighted mean loss plus the elastic net penalty. Settings have the meaning and the defaults
 * of the {@code LogisticRegression} params of the same names.
 */
public final class LinearFit {
  private final MarginLoss loss;
  private String featuresCol = "features";
  private String labelCol = "label";
  private String weightCol = "";
  private int outputs = 1;
  private double regParam;
  private double elasticNetParam;
  private boolean fitIntercept = true;
  private boolean standardization = true;
  private int maxIter = 100;
  private double tol = 1e-6;
  private @Nullable Integer ranks;
  private @Nullable String backend;
  private @Nullable Consumer<Progress> listener;

  /** The loss must be finite where all margins are 0, which is the start. */
  public LinearFit(MarginLoss loss) {
    this.loss = requireNonNull(loss, "loss");
  }

  /** A column of vectors. */
  public LinearFit featuresCol(String name) {
    featuresCol = requireNonNull(name, "featuresCol");
    return this;
  }

  /** A column of finite numbers. */
  public LinearFit labelCol(String name) {
    labelCol = requireNonNull(name, "labelCol");
    return this;
  }

  /** A column of numbers from 0 up. Without one, every row has weight 1. */
  public LinearFit weightCol(String name) {
    weightCol = requireNonNull(name, "weightCol");
    return this;
  }

  /** How many margins the loss takes, such as one for each class. The default is 1. */
  public LinearFit outputs(int count) {
    outputs = Preconditions.atLeast(1, count, "outputs");
    return this;
  }

  /** The strength of the penalty. */
  public LinearFit regParam(double strength) {
    Preconditions.check(strength >= 0, "regParam must be at least 0, but is %s.", strength);
    regParam = strength;
    return this;
  }

  /** From 0 for an L2 penalty to 1 for an L1 penalty. */
  public LinearFit elasticNetParam(double mix) {
    Preconditions.check(
        mix >= 0 && mix <= 1, "elasticNetParam must be from 0 to 1, but is %s.", mix);
    elasticNetParam = mix;
    return this;
  }

  /** Whether the model has intercepts. */
  public LinearFit fitIntercept(boolean fitted) {
    fitIntercept = fitted;
    return this;
  }

  /** Whether the penalty applies to the coefficients of standardised features. */
  public LinearFit standardization(boolean standardised) {
    standardization = standardised;
    return this;
  }

  /** The most iterations. */
  public LinearFit maxIter(int count) {
    maxIter = Preconditions.atLeast(0, count, "maxIter");
    return this;
  }

  /** The tolerance for convergence; see {@link Lbfgs}. */
  public LinearFit tol(double tolerance) {
    Preconditions.check(tolerance >= 0, "tol must be at least 0, but is %s.", tolerance);
    tol = tolerance;
    return this;
  }

  /** Overrides {@code spark.xccl.ranks}. */
  public LinearFit ranks(int count) {
    ranks = Preconditions.atLeast(1, count, "ranks");
    return this;
  }

  /** Overrides {@code spark.xccl.backend}. */
  public LinearFit backend(String name) {
    backend = requireNonNull(name, "backend");
    return this;
  }

  /** Gets each iteration as the step, with the metric {@code "loss"}, on the fitting thread. */
  public LinearFit onProgress(Consumer<Progress> chosen) {
    listener = requireNonNull(chosen, "listener");
    return this;
  }

  /** Fits the model. Bad rows give an {@link IllegalArgumentException}. */
  public LinearSolution fit(Dataset<?> data) {
    InputColumns input = InputColumns.of(featuresCol, labelCol, weightCol);
    input.checkTypes(data);
    Penalty penalty = Penalty.of(regParam, elasticNetParam, standardization);
    LinearSolver solver = new LinearSolver(penalty, fitIntercept, maxIter, tol);
    return new LinearSolution(
        new FitRunner("LinearFit", ranks, backend, null, listener)
            .run(
                data,
                new InstanceEncoder(input),
                FittedModel.class,
                new MarginLossAlgorithm(solver, loss, outputs)));
  }
}
