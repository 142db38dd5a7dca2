package org.xccl.ml;

import java.io.Serializable;
import java.util.stream.IntStream;
import org.apache.spark.ml.param.shared.HasElasticNetParam;
import org.apache.spark.ml.param.shared.HasFitIntercept;
import org.apache.spark.ml.param.shared.HasMaxIter;
import org.apache.spark.ml.param.shared.HasRegParam;
import org.apache.spark.ml.param.shared.HasStandardization;
import org.apache.spark.ml.param.shared.HasTol;
import org.jspecify.annotations.Nullable;

/** Fits a linear model to any {@link MarginLoss} with L-BFGS. */
record LinearSolver(Penalty penalty, boolean hasIntercept, int maxIter, double tol)
    implements Serializable {

  /** What to fit. The start and the result are models of that shape, on the raw features. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  record Problem(LinearShape shape, MarginLoss loss, double[] start, @Nullable Bounds bounds) {
    static Problem fromZero(LinearShape shape, MarginLoss loss) {
      return new Problem(shape, loss, new double[shape.length()], null);
    }
  }

  static <P extends HasRegParam & HasStandardization & HasFitIntercept & HasMaxIter & HasTol>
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

  Lbfgs optimiser() {
    return new Lbfgs().maxIter(maxIter).tol(tol);
  }

  /** A collective. */
  Minimum solve(TrainingData rawData, ColumnSummary rawMoments, Journal journal, Problem problem) {
    LinearShape shape = problem.shape;
    int outputs = shape.outputs();
    Bounds bounds = problem.bounds;
    // Centring mixes the coefficients into the intercept, whose bounds would then be no box.
    boolean centred =
        hasIntercept
            && (bounds == null || !bounds.limitsAny(shape.intercept(0), shape.intercept(outputs)));
    ColumnShift shift =
        centred ? ColumnShift.forProducts(rawMoments) : ColumnShift.none(rawMoments);
    TrainingData data = shift.apply(rawData);
    ColumnSummary moments = shift.apply(rawMoments);
    double[] start = problem.start.clone();
    shift.moveIntercepts(start, shape, 1);
    if (!hasIntercept
        && IntStream.range(0, shape.features())
            .anyMatch(j -> moments.deviation(j) == 0 && moments.mean(j) != 0)) {
      journal.warn(
          "a constant column gets the coefficient 0, so it cannot stand in for an intercept. Set"
              + " fitIntercept.");
    }
    FeatureScaling space = new FeatureScaling(shape, moments, penalty, hasIntercept, centred);
    Lbfgs optimiser = optimiser();
    if (penalty.l1() > 0) {
      optimiser.l1(i -> shape.isCoefficient(i) ? penalty.l1(space.scale(i)) : 0);
    }
    if (penalty.l2() > 0) {
      optimiser.l2(i -> shape.isCoefficient(i) ? penalty.l2(space.scale(i)) : 0);
    }
    if (bounds != null) {
      optimiser.bounds(
          i -> space.variable(i, bounds.lower().applyAsDouble(i)),
          i -> space.variable(i, bounds.upper().applyAsDouble(i)));
    }
    // Coefficients that rest at a wall drop out of the Hessian, which the guess cannot follow.
    boolean free =
        penalty.l1() == 0 && (bounds == null || !bounds.limitsAny(0, shape.intercept(outputs)));
    if (free && CovariancePreconditioner.pays(data, shape)) {
      optimiser.precondition(new CovariancePreconditioner(data, moments, shape, this));
    }
    Minimum found =
        journal.minimize(
            data.comm(),
            optimiser,
            space.toVariables(start),
            space.of(new LinearObjective(data, shape, problem.loss)));
    double[] model = new double[shape.length()];
    space.toModel(found.point(), model);
    for (int i = 0; bounds != null && i < shape.intercept(0); i++) {
      if (space.scale(i) != 0) { // scaling back may round a coefficient past its bound
        model[i] = Math.max(bounds.lower().applyAsDouble(i), model[i]);
        model[i] = Math.min(bounds.upper().applyAsDouble(i), model[i]);
      }
    }
    shift.moveIntercepts(model, shape, -1);
    return new Minimum(model, found.objectiveHistory());
  }
}
