package org.xccl.ml.linear;

import org.xccl.ml.Objective;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.ColumnSummary;
import java.util.Arrays;

/**
 * The variables that a linear model would have if its features were scaled and centred, in which
 * L-BFGS converges far sooner. The model is converted at each step, so the rows stay as they are:
 * sparse ones stay sparse, and stored blocks are never written again.
 */
final class FeatureScaling {
  private final ModelLayout layout;
  private final boolean hasIntercept;
  private final double[] scales;

  /** All zeros if the features are not centred. */
  private final double[] centres;

  FeatureScaling(
      ModelLayout layout,
      ColumnSummary summary,
      Penalty penalty,
      boolean hasIntercept,
      boolean centred) {
    this.layout = layout;
    this.hasIntercept = hasIntercept;
    scales = new double[layout.features()];
    centres = new double[layout.features()];
    for (int j = 0; j < scales.length; j++) {
      scales[j] = penalty.scale(summary.deviation(j));
      centres[j] = centred ? summary.mean(j) : 0;
    }
  }

  /** The size of the coefficient at this index when its variable is 1. */
  double scale(int index) {
    return scales[index / layout.outputs()];
  }

  /** Converts one number or bound. An intercept also needs centring, which this leaves out. */
  double variable(int index, double value) {
    if (!layout.isCoefficient(index)) {
      return value;
    }
    return scale(index) == 0 ? 0 : value / scale(index);
  }

  double[] toVariables(double[] model) {
    double[] variables = new double[model.length];
    Arrays.setAll(variables, index -> variable(index, model[index]));
    for (int j = 0; j < scales.length; j++) {
      for (int k = 0; k < layout.outputs() && scales[j] != 0; k++) {
        variables[layout.intercept(k)] += model[layout.coefficient(k, j)] * centres[j];
      }
    }
    return variables;
  }

  void toModel(double[] variables, double[] model) {
    int outputs = layout.outputs();
    int rest = layout.intercept(0);
    System.arraycopy(variables, rest, model, rest, model.length - rest);
    if (outputs == 1) { // in a form that the compiler vectorises
      for (int j = 0; j < scales.length; j++) {
        model[j] = variables[j] * scales[j];
      }
      model[rest] -= VectorOps.dot(centres, model);
      return;
    }
    for (int j = 0; j < scales.length; j++) {
      for (int k = 0; k < outputs; k++) {
        model[j * outputs + k] = variables[j * outputs + k] * scales[j];
        model[rest + k] -= model[j * outputs + k] * centres[j];
      }
    }
  }

  /** The same function, of the variables instead of the model. */
  Objective of(Objective ofModel) {
    double[] model = new double[layout.length()];
    return (variables, gradient) -> {
      toModel(variables, model);
      double value = ofModel.evaluate(model, gradient);
      convertGradient(gradient);
      return value;
    };
  }

  private void convertGradient(double[] gradient) {
    int outputs = layout.outputs();
    int rest = layout.intercept(0);
    if (!hasIntercept) {
      Arrays.fill(gradient, rest, rest + outputs, 0);
    }
    if (outputs == 1) {
      double byIntercept = gradient[rest];
      for (int j = 0; j < scales.length; j++) {
        gradient[j] = (gradient[j] - byIntercept * centres[j]) * scales[j];
      }
      return;
    }
    for (int j = 0; j < scales.length; j++) {
      for (int k = 0; k < outputs; k++) {
        int at = j * outputs + k;
        gradient[at] = (gradient[at] - gradient[rest + k] * centres[j]) * scales[j];
      }
    }
  }
}
