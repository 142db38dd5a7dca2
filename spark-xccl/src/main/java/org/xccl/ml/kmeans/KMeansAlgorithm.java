package org.xccl.ml.kmeans;

import java.io.Serializable;
import org.xccl.ReduceOp;
import org.xccl.ml.data.InvalidInputException;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.FitAlgorithm;
import org.xccl.ml.fit.FitContext;

/**
 * K-means: chooses the first centres, and runs Lloyd's iteration until they stop moving.
 *
 * @param usesProducts whether to find the nearest centres by matrix products, rather than by one
 *     distance at a time
 */
public record KMeansAlgorithm(
    KMeansParallelInit init, int maxIter, double tol, boolean usesProducts)
    implements FitAlgorithm<TrainingData, KMeansAlgorithm.State> {

  /**
   * The result, and also the checkpoint. As in MLlib, the cost is that of the centres before their
   * latest move.
   */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  public record State(double[][] centres, int iterations, double cost, boolean converged)
      implements Serializable {}

  @Override
  public State fit(TrainingData data, FitContext context) {
    State state =
        context
            .checkpoint()
            .restore(State.class)
            .orElseGet(() -> new State(init.choose(data), 0, 0, false));
    Centres centres = new Centres(state.centres);
    Lloyd lloyd = new Lloyd(data.blocks(), data.ownRows(), centres, init.cosine(), usesProducts);
    while (state.iterations < maxIter && !state.converged) {
      double cost = lloyd.step(sums -> data.comm().allReduce(sums, ReduceOp.SUM));
      if (!Double.isFinite(cost)) {
        throw new InvalidInputException(
            "The features are so large that distances overflow. Scale them down.");
      }
      State next = new State(centres.points, state.iterations + 1, cost, lloyd.movedAtMost(tol));
      context.endIteration(next.iterations, cost, centres.matrix.length, () -> next);
      state = next;
    }
    return state;
  }
}
