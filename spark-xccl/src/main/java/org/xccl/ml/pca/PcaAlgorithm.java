package org.xccl.ml.pca;

import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.Covariance;
import org.xccl.ml.data.InvalidInputException;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.FitAlgorithm;
import org.xccl.ml.fit.FitContext;

/**
 * Finds the first {@code k} principal components. The result's eigenvalues are divided by the total
 * variance.
 */
public record PcaAlgorithm(int k) implements FitAlgorithm<TrainingData, Eigenpairs> {
  /**
   * With more features than this, iterating for a few components is faster than decomposing the
   * whole matrix.
   */
  private static final int MAX_DECOMPOSED = 2048;

  @Override
  public Eigenpairs fit(TrainingData data, FitContext context) {
    int features = data.features();
    if (k > features) {
      throw new InvalidInputException(
          "k is %s, but there are only %s features.".formatted(k, features));
    }
    if (data.weightedRows() < 2) {
      throw new InvalidInputException(
          "A covariance needs more than 1 row, but the data has only 1.");
    }
    InvalidInputException.checkLength(
        (long) k * features, k + " components of " + features + " features");
    ColumnSummary summary = new ColumnSummary(data);
    Eigenpairs pairs =
        features <= MAX_DECOMPOSED || k > features / 4
            ? decompose(data, summary)
            : iterate(data, summary, context);
    double total = 0;
    for (int j = 0; j < features; j++) {
      total += summary.squaredDeviations(j);
    }
    VectorOps.scale(pairs.values(), 1 / total);
    return pairs;
  }

  private Eigenpairs decompose(TrainingData data, ColumnSummary summary) {
    SingularValueDecomposition.checkSize(data.features());
    double[] covariance = Covariance.of(data, summary);
    return data.comm().rank() == 0
        ? SingularValueDecomposition.leading(
            covariance, data.features(), data.features() + 1, k, data.threads())
        : Eigenpairs.none();
  }

  private Eigenpairs iterate(TrainingData data, ColumnSummary summary, FitContext context) {
    CovarianceOperator product = new CovarianceOperator(data, summary);
    if (data.comm().rank() != 0) {
      product.serve();
      return Eigenpairs.none();
    }
    int features = data.features();
    Eigenpairs pairs =
        Lanczos.leading(
            k,
            data.threads(),
            product::multiply,
            context.checkpoint().restore(double[].class).orElseGet(() -> new double[features]),
            (restarts, residual, leading) ->
                context.endIteration(restarts, residual, features, () -> sum(leading)));
    product.stopServing();
    return pairs;
  }

  private static double[] sum(double[][] vectors) {
    double[] sum = new double[vectors[0].length];
    for (double[] vector : vectors) {
      VectorOps.addTo(sum, 1, vector);
    }
    return sum;
  }
}
