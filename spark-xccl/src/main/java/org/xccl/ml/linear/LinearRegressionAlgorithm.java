package org.xccl.ml.linear;

import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.InvalidInputException;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.FitAlgorithm;
import org.xccl.ml.fit.FitContext;
import org.xccl.ml.optim.OptimizerResult;

/**
 * Linear regression, by squared error or Huber's loss.
 *
 * @param method the {@code solver} param
 * @param epsilon where Huber's loss turns from quadratic to linear
 */
public record LinearRegressionAlgorithm(
    LinearSolver solver, String method, boolean huber, double epsilon)
    implements FitAlgorithm<TrainingData, RegressionResult.Measured> {

  /** The lower bound that keeps Huber's scale above 0, in multiples of the label's deviation. */
  private static final double LEAST_SCALE = 1e-12;

  @Override
  public RegressionResult.Measured fit(TrainingData data, FitContext context) {
    int features = data.features();
    boolean narrow = features <= NormalEquations.MAX_FEATURES;
    if (method.equals("normal") && !narrow) {
      throw new InvalidInputException(
          "The normal solver takes at most %s features, but there are %s. Use l-bfgs or auto."
              .formatted(NormalEquations.MAX_FEATURES, features));
    }
    ColumnSummary summary = new ColumnSummary(data);
    boolean direct = !huber && narrow && !method.equals("l-bfgs");
    return solve(data, summary, context, direct).measure(data, summary, solver.hasIntercept());
  }

  private RegressionResult solve(
      TrainingData data, ColumnSummary summary, FitContext context, boolean direct) {
    int features = data.features();
    double mean = summary.mean(summary.label());
    if (summary.deviation(summary.label()) == 0) {
      context.progress().warn("every label is the same, so the features explain nothing.");
      if (solver.hasIntercept() || mean == 0) {
        double[] model = new double[features + 1];
        model[features] = mean;
        return new RegressionResult(new OptimizerResult(model, new double[] {0}), 1);
      }
      if (!solver.penalty().isNone()) {
        throw new InvalidInputException(
            "The label's standard deviation is zero, so a model without an intercept cannot be"
                + " regularized.");
      }
    }
    return direct
        ? new NormalEquations(data, summary, solver).solve(context)
        : iterate(data, summary, context);
  }

  /**
   * Fits the standardised label with L-BFGS, and converts the model back to the label's own units.
   */
  private RegressionResult iterate(TrainingData data, ColumnSummary summary, FitContext context) {
    double origin = solver.hasIntercept() ? summary.mean(summary.label()) : 0;
    double unit = summary.labelUnit(summary.deviation(summary.label()));
    ModelLayout layout = new ModelLayout(data.features(), 1, huber ? 1 : 0);
    int last = layout.length() - 1;
    double[] start = new double[layout.length()];
    LinearSolver.Problem problem;
    if (huber) {
      start[last] = 1;
      Bounds bounds =
          new Bounds(
              i -> i == last ? LEAST_SCALE : Double.NEGATIVE_INFINITY,
              i -> Double.POSITIVE_INFINITY);
      problem =
          new LinearSolver.Problem(
              layout, () -> Losses.huber(epsilon, origin, unit), start, bounds);
    } else {
      problem = new LinearSolver.Problem(layout, () -> Losses.squared(origin, unit), start, null);
    }
    // These factors match MLlib's objectives. For Huber's loss it penalises the coefficients in the
    // label's own units. For squared error it penalises those of the standardised label, with
    // regParam / unit.
    Penalty penalty = solver.penalty().times(huber ? unit * unit : 1 / unit);
    OptimizerResult found = solver.with(penalty).solve(data, summary, context, problem);
    VectorOps.scale(found.point(), unit);
    found.point()[layout.intercept(0)] += origin;
    return new RegressionResult(found, huber ? found.point()[last] : 1);
  }
}
