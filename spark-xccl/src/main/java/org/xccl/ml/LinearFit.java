package org.xccl.ml;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;
import org.xccl.job.Progress;
import org.xccl.ml.data.InputColumns;
import org.xccl.ml.data.InstanceEncoder;
import org.xccl.ml.fit.FitRunner;
import org.xccl.ml.linear.FittedModel;
import org.xccl.ml.linear.LinearSolver;
import org.xccl.ml.linear.LossCopies;
import org.xccl.ml.linear.MarginLossAlgorithm;
import org.xccl.ml.linear.Penalty;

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

  /**
   * Makes a fit of this loss. The fit starts where all margins are 0, so the loss must be finite
   * there.
   */
  public LinearFit(MarginLoss loss) {
    this.loss = requireNonNull(loss, "loss");
  }

  /** The name of the features column, which must hold vectors. */
  public LinearFit featuresCol(String name) {
    featuresCol = requireNonNull(name, "featuresCol");
    return this;
  }

  /** The name of the label column, which must hold finite numbers. */
  public LinearFit labelCol(String name) {
    labelCol = requireNonNull(name, "labelCol");
    return this;
  }

  /**
   * The name of the weight column, which must hold numbers from 0 up. Without one, every row has
   * weight 1.
   */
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

  /** The mix of the penalties, from 0 for only L2 to 1 for only L1. */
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

  /** The maximum number of iterations. */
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

  /** Overrides {@code spark.xccl.backend}. For a fit, {@code "auto"} means {@code "cpu"}. */
  public LinearFit backend(String name) {
    backend = requireNonNull(name, "backend");
    return this;
  }

  /**
   * Sets a listener that is called for each iteration, on the thread that called {@link #fit}. Its
   * step is the iteration's number, and it has the metric {@code "loss"}.
   */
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
                new MarginLossAlgorithm(solver, new LossCopies(loss), outputs)));
  }
}
