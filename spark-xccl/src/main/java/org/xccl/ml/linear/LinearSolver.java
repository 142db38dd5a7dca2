package org.xccl.ml.linear;

import java.io.Serializable;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.ml.param.shared.HasElasticNetParam;
import org.apache.spark.ml.param.shared.HasFitIntercept;
import org.apache.spark.ml.param.shared.HasMaxIter;
import org.apache.spark.ml.param.shared.HasRegParam;
import org.apache.spark.ml.param.shared.HasStandardization;
import org.apache.spark.ml.param.shared.HasTol;
import org.jspecify.annotations.Nullable;
import org.xccl.ml.MarginLoss;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.data.ColumnShift;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.FitContext;
import org.xccl.ml.fit.ResumableLbfgs;
import org.xccl.ml.optim.LbfgsOptimizer;
import org.xccl.ml.optim.OptimizerResult;

/** Fits a linear model to any {@link MarginLoss} with L-BFGS. */
public record LinearSolver(Penalty penalty, boolean hasIntercept, int maxIter, double tol)
    implements Serializable {

  /**
   * What to fit. The start, the bounds and the result all have the given layout, and apply to the
   * raw features.
   *
   * @param losses gives each thread its loss, which may be the same one if it has no state
   */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  record Problem(
      ModelLayout layout, Supplier<MarginLoss> losses, double[] start, @Nullable Bounds bounds) {
    static Problem fromZero(ModelLayout layout, Supplier<MarginLoss> losses) {
      return new Problem(layout, losses, new double[layout.length()], null);
    }
  }

  public static <P extends HasRegParam & HasStandardization & HasFitIntercept & HasMaxIter & HasTol>
      LinearSolver of(P params) {
    double mix = params instanceof HasElasticNetParam net ? net.getElasticNetParam() : 0;
    return new LinearSolver(
        Penalty.of(params.getRegParam(), mix, params.getStandardization()),
        params.getFitIntercept(),
        params.getMaxIter(),
        params.getTol());
  }

  LinearSolver with(Penalty other) {
    return new LinearSolver(other, hasIntercept, maxIter, tol);
  }

  LbfgsOptimizer optimizer(ThreadTeam threads) {
    return new LbfgsOptimizer(maxIter, tol, threads);
  }

  /**
   * A collective: scales the features, minimises the penalised loss, and returns the model of the
   * raw features.
   */
  OptimizerResult solve(
      TrainingData rawData, ColumnSummary rawSummary, FitContext context, Problem problem) {
    ModelLayout layout = problem.layout;
    int outputs = layout.outputs();
    Bounds bounds = problem.bounds;
    // With centring, the intercept's variable depends on the coefficients, so a bound on the
    // intercept would no longer be a bound on a single variable.
    boolean centred =
        hasIntercept
            && (bounds == null
                || !bounds.limitsAny(layout.intercept(0), layout.intercept(outputs)));
    ColumnShift shift =
        centred ? ColumnShift.forProducts(rawSummary) : ColumnShift.none(rawSummary);
    TrainingData data = shift.apply(rawData);
    ColumnSummary summary = shift.apply(rawSummary);
    double[] start = problem.start.clone();
    moveIntercepts(shift, start, layout, 1);
    if (!hasIntercept
        && IntStream.range(0, layout.features())
            .anyMatch(j -> summary.deviation(j) == 0 && summary.mean(j) != 0)) {
      context
          .progress()
          .warn(
              "a constant column gets the coefficient 0, so it cannot stand in for an intercept."
                  + " Set fitIntercept.");
    }
    FeatureScaling scaling =
        new FeatureScaling(layout, summary, penalty, hasIntercept, centred, data.threads());
    LbfgsOptimizer optimizer = optimizer(data.threads());
    if (penalty.l1() > 0) {
      optimizer.l1(i -> layout.isCoefficient(i) ? penalty.l1(scaling.scale(i)) : 0);
    }
    if (penalty.l2() > 0) {
      optimizer.l2(i -> layout.isCoefficient(i) ? penalty.l2(scaling.scale(i)) : 0);
    }
    if (bounds != null) {
      optimizer.bounds(
          i -> scaling.variable(i, bounds.lower().applyAsDouble(i)),
          i -> scaling.variable(i, bounds.upper().applyAsDouble(i)));
    }
    // With bounds or an L1 penalty, coefficients in the active set drop out of the Hessian. A fixed
    // preconditioner cannot follow that, so it is used only without them.
    boolean unconstrained =
        penalty.l1() == 0 && (bounds == null || !bounds.limitsAny(0, layout.intercept(outputs)));
    if (unconstrained && CovariancePreconditioner.isWorthwhile(data, layout)) {
      optimizer.precondition(
          new CovariancePreconditioner(data, summary, layout, penalty, hasIntercept));
    }
    OptimizerResult found =
        ResumableLbfgs.minimize(
            context,
            data.comm(),
            optimizer,
            scaling.toVariables(start),
            scaling.of(new LinearObjective(data, layout, problem.losses)));
    double[] model = new double[layout.length()];
    scaling.toModel(found.point(), model);
    for (int i = 0; bounds != null && i < layout.intercept(0); i++) {
      if (scaling.scale(i) != 0) { // scaling back may round a coefficient past its bound
        model[i] = Math.max(bounds.lower().applyAsDouble(i), model[i]);
        model[i] = Math.min(bounds.upper().applyAsDouble(i), model[i]);
      }
    }
    moveIntercepts(shift, model, layout, -1);
    return new OptimizerResult(model, found.objectiveHistory());
  }

  /**
   * Changes a model's intercepts so that its predictions stay the same when the rows are shifted,
   * or when that shift is undone.
   *
   * @param sign 1 to convert a model of the raw rows, and -1 to convert one of the shifted rows
   */
  private static void moveIntercepts(
      ColumnShift shift, double[] model, ModelLayout layout, int sign) {
    for (int i = 0; i < shift.count(); i++) {
      for (int k = 0; k < layout.outputs(); k++) {
        model[layout.intercept(k)] +=
            sign * shift.origin(i) * model[layout.coefficient(k, shift.column(i))];
      }
    }
  }
}
