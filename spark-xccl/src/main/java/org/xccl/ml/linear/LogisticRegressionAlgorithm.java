package org.xccl.ml.linear;

import java.io.Serializable;
import java.util.Arrays;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.jspecify.annotations.Nullable;
import org.xccl.ml.MarginLoss;
import org.xccl.ml.data.ColumnSummary;
import org.xccl.ml.data.InvalidInputException;
import org.xccl.ml.data.TrainingData;
import org.xccl.ml.fit.FitAlgorithm;
import org.xccl.ml.fit.FitContext;
import org.xccl.ml.optim.OptimizerResult;

/**
 * Binomial and multinomial logistic regression.
 *
 * @param family the {@code family} param, in lower case
 * @param declaredClasses the number of classes in the label's metadata, or 0 if it has none
 * @param thresholds the length of the {@code thresholds} param, or 0 if it is not set
 */
public record LogisticRegressionAlgorithm(
    LinearSolver solver,
    String family,
    int declaredClasses,
    int thresholds,
    LogisticBounds bounds,
    @Nullable InitialModel initial)
    implements FitAlgorithm<TrainingData, LogisticRegressionAlgorithm.Result> {

  public record InitialModel(Matrix coefficients, Vector intercepts) implements Serializable {}

  public record Result(FittedModel fitted, int classes, boolean multinomial)
      implements Serializable {}

  @Override
  public Result fit(TrainingData data, FitContext context) {
    int classes = data.classes(declaredClasses);
    checkClasses(classes);
    boolean multinomial = family.equals("multinomial") || classes > 2;
    ModelLayout layout = new ModelLayout(data.features(), multinomial ? classes : 1, 0);
    Bounds limits = bounds.on(layout);
    double[] weights = data.classWeights(Math.max(2, classes));
    boolean oneClass = Arrays.stream(weights).filter(weight -> weight > 0).count() == 1;
    if (oneClass) {
      context.progress().warn("every label is the same, so the model tells no classes apart.");
    }
    OptimizerResult minimum;
    if (oneClass && solver.hasIntercept() && limits == null) {
      double[] model = new double[layout.length()];
      model[layout.intercept(multinomial ? (int) data.maxLabel() : 0)] =
          multinomial || classes == 2 ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
      minimum = new OptimizerResult(model, new double[] {0});
    } else {
      MarginLoss loss = multinomial ? Losses::softmax : Losses::logistic;
      var problem =
          new LinearSolver.Problem(layout, () -> loss, start(layout, multinomial, weights), limits);
      minimum = solver.solve(data, new ColumnSummary(data), context, problem);
      if (multinomial && limits == null) {
        // Adding the same number to every class's coefficient changes no prediction, so the optimum
        // is not unique. As in MLlib, the one with a mean of 0 is chosen: always for the
        // intercepts, and for the coefficients unless a penalty has already decided.
        for (int j = solver.penalty().isNone() ? 0 : layout.features();
            j <= layout.features();
            j++) {
          centre(minimum.point(), layout.coefficient(0, j), classes);
        }
      }
    }
    return new Result(new FittedModel(layout, minimum), classes, multinomial);
  }

  private void checkClasses(int classes) {
    if (family.equals("binomial") && classes > 2) {
      throw new InvalidInputException(
          "The binomial family takes 1 or 2 classes, but the labels have " + classes + ".");
    }
    if (thresholds > 0 && thresholds != classes) {
      throw new InvalidInputException(
          "thresholds has length %s, but must have one for each of the %s classes."
              .formatted(thresholds, classes));
    }
  }

  /**
   * Returns the initial model if the user gave one, and otherwise the best model that has only
   * intercepts.
   */
  private double[] start(ModelLayout layout, boolean multinomial, double[] weights) {
    double[] model = new double[layout.length()];
    int outputs = layout.outputs();
    if (initial != null) {
      Matrix given = initial.coefficients;
      if (given.numRows() != outputs || given.numCols() != layout.features()) {
        throw new InvalidInputException(
            "The initial model's coefficients must be %s x %s, but are %s x %s."
                .formatted(outputs, layout.features(), given.numRows(), given.numCols()));
      }
      System.arraycopy(given.toArray(), 0, model, 0, layout.intercept(0));
      if (solver.hasIntercept()) {
        System.arraycopy(initial.intercepts.toArray(), 0, model, layout.intercept(0), outputs);
      }
    } else if (solver.hasIntercept() && multinomial) {
      for (int k = 0; k < outputs; k++) {
        model[layout.intercept(k)] = Math.log1p(weights[k]);
      }
      centre(model, layout.intercept(0), outputs);
    } else if (solver.hasIntercept() && weights[0] > 0 && weights[1] > 0) {
      model[layout.intercept(0)] = Math.log(weights[1] / weights[0]);
    }
    return model;
  }

  private static void centre(double[] values, int from, int count) {
    double mean = 0;
    for (int i = from; i < from + count; i++) {
      mean += values[i] / count;
    }
    for (int i = from; i < from + count; i++) {
      values[i] -= mean;
    }
  }
}
