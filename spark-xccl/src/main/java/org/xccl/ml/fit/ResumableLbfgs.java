package org.xccl.ml.fit;

import java.util.Arrays;
import org.xccl.Communicator;
import org.xccl.ml.Objective;
import org.xccl.ml.optim.LbfgsOptimizer;
import org.xccl.ml.optim.OptimizerResult;

/** Runs L-BFGS as part of a fit, which reports its iterations and saves checkpoints of them. */
public final class ResumableLbfgs {
  private final FitContext context;
  private double[] objectiveHistory;

  private ResumableLbfgs(FitContext context, double[] earlierHistory) {
    this.context = context;
    objectiveHistory = earlierHistory.clone();
  }

  /**
   * A collective: minimises from an earlier attempt's checkpoint if there is one, and otherwise
   * from {@code start}. It replaces the optimiser's listener.
   */
  public static OptimizerResult minimize(
      FitContext context,
      Communicator comm,
      LbfgsOptimizer optimizer,
      double[] start,
      Objective objective) {
    OptimizerResult from =
        context
            .checkpoint()
            .restore(OptimizerResult.class)
            .orElse(OptimizerResult.startingAt(start));
    optimizer.onIteration(new ResumableLbfgs(context, from.objectiveHistory())::iterated);
    return optimizer.minimize(comm, from, objective);
  }

  private void iterated(int iteration, double objective, double[] point) {
    if (iteration >= objectiveHistory.length) {
      objectiveHistory = Arrays.copyOf(objectiveHistory, 2 * iteration + 16);
    }
    objectiveHistory[iteration] = objective;
    context.endIteration(
        iteration,
        objective,
        point.length + iteration,
        () -> new OptimizerResult(point, Arrays.copyOf(objectiveHistory, iteration + 1)));
  }
}
