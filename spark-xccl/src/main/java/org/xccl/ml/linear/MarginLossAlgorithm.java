package org.xccl.ml.linear;

import org.xccl.ml.MarginLoss;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.FitAlgorithm;
import org.xccl.ml.fit.FitContext;

/** Fits a linear model with this many outputs to any loss, starting from all zeros. */
public record MarginLossAlgorithm(LinearSolver solver, MarginLoss loss, int outputs)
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
