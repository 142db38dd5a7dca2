package org.xccl.ml;

import java.io.Serializable;
import java.util.Arrays;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.xccl.ml.linear.FittedModel;
import org.xccl.ml.linear.ModelLayout;

/**
 * A fitted linear model. Its coefficients apply to the features as they were given, and not to
 * standardised ones.
 */
public final class LinearSolution implements Serializable {
  private static final long serialVersionUID = 1;

  private final LinearShape shape;
  private final Minimum minimum;

  LinearSolution(FittedModel fitted) {
    shape = LinearShape.of(fitted.layout());
    minimum = new Minimum(fitted.result());
  }

  /** The coefficients, with a row for each output and a column for each feature. */
  public Matrix coefficientMatrix() {
    ModelLayout layout = shape.layout();
    int features = shape.features();
    double[] byOutput = new double[features * shape.outputs()];
    for (int k = 0; k < shape.outputs(); k++) {
      for (int j = 0; j < features; j++) {
        byOutput[k * features + j] = minimum.point()[layout.coefficient(k, j)];
      }
    }
    return new DenseMatrix(shape.outputs(), features, byOutput, true).compressed();
  }

  /** The intercepts, one for each output. */
  public Vector interceptVector() {
    ModelLayout layout = shape.layout();
    return Vectors.dense(
            Arrays.copyOfRange(
                minimum.point(), layout.intercept(0), layout.intercept(layout.outputs())))
        .compressed();
  }

  /** The coefficients of a model with one output. */
  public Vector coefficients() {
    checkOneOutput();
    return Vectors.dense(Arrays.copyOf(minimum.point(), shape.features())).compressed();
  }

  /** The intercept of a model with one output. */
  public double intercept() {
    checkOneOutput();
    return minimum.point()[shape.layout().intercept(0)];
  }

  /** The mean loss plus the penalty, at the start and after each iteration. */
  public double[] objectiveHistory() {
    return minimum.objectiveHistory();
  }

  private void checkOneOutput() {
    if (shape.outputs() != 1) {
      throw new IllegalStateException(
          "This model has "
              + shape.outputs()
              + " outputs. Use coefficientMatrix() and interceptVector().");
    }
  }
}
