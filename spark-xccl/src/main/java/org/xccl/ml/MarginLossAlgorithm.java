package org.xccl.ml;

/** Fits a linear model with this many outputs to any loss, starting from all zeros. */
record MarginLossAlgorithm(LinearSolver solver, MarginLoss loss, int outputs)
    implements FitAlgorithm<TrainingData, FittedModel> {
  @Override
  public FittedModel fit(TrainingData data, FitContext context) {
    ModelLayout layout = new ModelLayout(data.features(), outputs, 0);
    return new FittedModel(
        layout,
        solver.solve(
            data, new ColumnSummary(data), context, LinearSolver.Problem.fromZero(layout, loss)));
  }
}
