package org.xccl.ml;

/**
 * Linear regression, by squared error or Huber's loss.
 *
 * @param method the {@code solver} param
 * @param epsilon where Huber's loss turns from quadratic to linear
 */
record RegressionAlgorithm(LinearSolver solver, String method, boolean huber, double epsilon)
    implements FitRunner.Algorithm<RegressionResult.Measured> {

  /** Huber's scale must stay above 0. This is in multiples of the label's deviation. */
  private static final double LEAST_SCALE = 1e-12;

  @Override
  public RegressionResult.Measured fit(TrainingData data, Journal journal) {
    int features = data.features();
    boolean narrow = features <= NormalEquations.MAX_FEATURES;
    if (method.equals("normal") && !narrow) {
      throw new InvalidInputException(
          "The normal solver takes at most %s features, but there are %s. Use l-bfgs or auto."
              .formatted(NormalEquations.MAX_FEATURES, features));
    }
    ColumnSummary moments = new ColumnSummary(data);
    boolean direct = !huber && narrow && !method.equals("l-bfgs");
    return solve(data, moments, journal, direct).measure(data, moments, solver.hasIntercept());
  }

  private RegressionResult solve(
      TrainingData data, ColumnSummary moments, Journal journal, boolean direct) {
    int features = data.features();
    double mean = moments.mean(moments.label());
    if (moments.deviation(moments.label()) == 0) {
      journal.warn("every label is the same, so the features explain nothing.");
      if (solver.hasIntercept() || mean == 0) {
        double[] model = new double[features + 1];
        model[features] = mean;
        return new RegressionResult(new Minimum(model, new double[] {0}), 1);
      }
      if (!solver.penalty().isNone()) {
        throw new InvalidInputException(
            "The label's standard deviation is zero, so a model without an intercept cannot be"
                + " regularized.");
      }
    }
    return direct
        ? new NormalEquations(data, moments, solver).solve(journal)
        : iterate(data, moments, journal);
  }

  /** Fits the standardised label, and converts the model back. */
  private RegressionResult iterate(TrainingData data, ColumnSummary moments, Journal journal) {
    double origin = solver.hasIntercept() ? moments.mean(moments.label()) : 0;
    double unit = moments.labelUnit(moments.deviation(moments.label()));
    LinearShape shape = new LinearShape(data.features(), 1, huber ? 1 : 0);
    int last = shape.length() - 1;
    double[] start = new double[shape.length()];
    LinearSolver.Problem problem;
    if (huber) {
      start[last] = 1;
      Bounds bounds =
          new Bounds(
              i -> i == last ? LEAST_SCALE : Double.NEGATIVE_INFINITY,
              i -> Double.POSITIVE_INFINITY);
      problem = new LinearSolver.Problem(shape, Losses.huber(epsilon, origin, unit), start, bounds);
    } else {
      problem = new LinearSolver.Problem(shape, Losses.squared(origin, unit), start, null);
    }
    // MLlib penalises Huber's coefficients as they are, and the others' by regParam / unit.
    Penalty penalty = solver.penalty().times(huber ? unit * unit : 1 / unit);
    Minimum found = solver.with(penalty).solve(data, moments, journal, problem);
    VectorOps.scale(found.point(), unit);
    found.point()[shape.intercept(0)] += origin;
    return new RegressionResult(found, huber ? found.point()[last] : 1);
  }
}
