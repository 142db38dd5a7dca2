package org.xccl.ml.linear;

import java.io.Serializable;
import java.util.function.Supplier;
import org.xccl.ml.MarginLoss;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.FitAlgorithm;
import org.xccl.ml.fit.FitContext;

/** Fits a linear model with this many outputs to any loss, starting from all zeros. */
public record MarginLossAlgorithm(LinearSolver solver, LossSupplier losses, int outputs)
    implements FitAlgorithm<TrainingData, FittedModel> {
  /** Gives each thread its loss. */
  public interface LossSupplier extends Supplier<MarginLoss>, Serializable {}

  @Override
  public FittedModel fit(TrainingData data, FitContext context) {
    ModelLayout layout = new ModelLayout(data.features(), outputs, 0);
    return new FittedModel(
        layout,
        solver.solve(
            data, new ColumnSummary(data), context, LinearSolver.Problem.fromZero(layout, losses)));
  }
}
