package org.xccl.ml.linear;

import java.util.Arrays;
import java.util.Optional;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;
import org.xccl.ml.compute.Cholesky;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.Covariance;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.FitContext;
import org.xccl.ml.fit.ResumableLbfgs;
import org.xccl.ml.optim.LbfgsOptimizer;
import org.xccl.ml.optim.OptimizerResult;

/**
 * Solves least squares from the covariance matrix, by Cholesky's method. With an L1 penalty or a
 * singular matrix, L-BFGS minimises the error instead, still from the matrix alone. As in MLlib,
 * this solver standardises by the population's standard deviations, whereas the iterative solver
 * uses the sample's.
 */
final class NormalEquations {
  static final int MAX_FEATURES = 4096;

  /** How many of the matrix's rows a thread multiplies at a time. */
  private static final int ROWS_PER_STEP = 64;

  private final TrainingData data;
  private final ColumnSummary summary;
  private final LinearSolver solver;
  private final int features;
  private final Penalty penalty;

  /** The factors that scale the columns: each feature's, and last the label's. */
  private final double[] scales;

  /** The mean products of the scaled columns, centred if there is an intercept. */
  private final double[] products;

  private final int stride;

  /**
   * A collective: computes the matrix. The label must not be all zeros, nor constant if there is an
   * intercept.
   */
  NormalEquations(TrainingData data, ColumnSummary summary, LinearSolver solver) {
    this.data = data;
    this.summary = summary;
    this.solver = solver;
    features = data.features();
    stride = features + 1;
    double unit = summary.labelUnit(deviation(features));
    penalty = solver.penalty().times(1 / unit);
    scales = new double[stride];
    Arrays.setAll(scales, j -> j == features ? 1 / unit : penalty.scale(deviation(j)));
    products = Covariance.of(data, summary);
    for (int j = 0; j < stride; j++) {
      for (int i = 0; i < stride; i++) {
        double offset = solver.hasIntercept() ? 0 : summary.mean(i) * summary.mean(j);
        products[j * stride + i] =
            (products[j * stride + i] / data.weight() + offset) * scales[i] * scales[j];
      }
    }
  }

  private double deviation(int column) {
    return Math.sqrt(summary.squaredDeviations(column) / data.weight());
  }

  /**
   * A collective: solves the equations. Only rank 0's result has the diagonal of the matrix's
   * inverse.
   */
  RegressionResult solve(FitContext context) {
    Communicator comm = data.comm();
    Optional<Cholesky> factor =
        penalty.l1() == 0 && comm.rank() == 0 ? factorise() : Optional.empty();
    long[] factorised = {factor.isPresent() ? 1 : 0};
    comm.broadcast(XcclBuffer.of(factorised), 0);
    if (factorised[0] == 0) {
      if (penalty.l1() == 0) {
        context
            .progress()
            .warn(
                "the normal equations are singular, as when columns are collinear or constant, so"
                    + " L-BFGS solves them and there are no standard errors.");
      }
      LbfgsOptimizer optimizer = solver.optimizer(data.threads());
      optimizer.l1(j -> penalty.l1(scales[j]));
      optimizer.l2(j -> penalty.l2(scales[j]));
      OptimizerResult found =
          ResumableLbfgs.minimize(context, comm, optimizer, new double[features], this::error);
      return new RegressionResult(model(found.point(), found.objectiveHistory()), 1);
    }
    double[] solution = Arrays.copyOfRange(products, features * stride, stride * stride - 1);
    double[] inverseDiagonal = {};
    if (factor.isPresent()) {
      factor.get().solve(solution);
      inverseDiagonal = inverseDiagonal(factor.get());
    }
    comm.broadcast(XcclBuffer.of(solution), 0);
    return new RegressionResult(model(solution, new double[] {0}), 1, inverseDiagonal);
  }

  /**
   * The objective for L-BFGS: this rank's part of half the mean squared error. The ranks divide the
   * matrix's rows among them, and each rank's threads divide its share.
   */
  private double error(double[] point, double[] gradient) {
    Communicator comm = data.comm();
    double[] terms = new double[features];
    data.threads()
        .forEachRange(
            features,
            ROWS_PER_STEP * comm.size(),
            (from, to) -> {
              for (int j = from + comm.rank(); j < to; j += comm.size()) {
                double fitted = VectorOps.dot(products, j * stride, point, 0, features);
                double wanted = products[j * stride + features];
                gradient[j] = fitted - wanted;
                terms[j] = fitted / 2 - wanted;
              }
            });
    return (comm.rank() == 0 ? products[stride * stride - 1] / 2 : 0) + VectorOps.dot(point, terms);
  }

  /** The Cholesky factor of the penalised matrix, or nothing if that is singular. */
  private Optional<Cholesky> factorise() {
    double[] penalised = products.clone();
    for (int j = 0; j < features; j++) {
      penalised[j * stride + j] += penalty.l2(scales[j]);
    }
    return Cholesky.of(penalised, features, stride);
  }

  /**
   * The diagonal of the matrix's inverse, for the raw features. The model's summary derives
   * standard errors from it.
   */
  private double[] inverseDiagonal(Cholesky factor) {
    double[] diagonal =
        Arrays.copyOf(
            factor.inverseDiagonal(data.threads()), solver.hasIntercept() ? stride : features);
    if (solver.hasIntercept()) {
      double[] means = new double[features];
      Arrays.setAll(means, j -> summary.mean(j) * scales[j]);
      double[] solved = means.clone();
      factor.solve(solved);
      diagonal[features] = (1 + VectorOps.dot(means, solved)) / data.weight();
    }
    for (int j = 0; j < features; j++) {
      diagonal[j] =
          scales[j] == 0
              ? Double.POSITIVE_INFINITY
              : diagonal[j] * scales[j] * scales[j] / data.weight();
    }
    return diagonal;
  }

  private OptimizerResult model(double[] solution, double[] history) {
    double[] model = new double[stride];
    double intercept = summary.mean(features);
    for (int j = 0; j < features; j++) {
      model[j] = solution[j] * scales[j] / scales[features];
      intercept -= model[j] * summary.mean(j);
    }
    model[features] = solver.hasIntercept() ? intercept : 0;
    return new OptimizerResult(model, history);
  }
}
