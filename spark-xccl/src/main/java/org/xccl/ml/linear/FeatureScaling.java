package org.xccl.ml.linear;

import java.util.Arrays;
import org.xccl.ml.Objective;
import org.xccl.ml.compute.Segments;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.compute.VectorOps;
import org.xccl.ml.data.ColumnSummary;

/**
 * Converts between a linear model of the raw features and the optimiser's variables, which are the
 * model of the same features scaled and centred. L-BFGS converges far sooner in those. Converting
 * the model at each step leaves the rows as they are, so sparse ones stay sparse, and stored blocks
 * are never written again.
 */
final class FeatureScaling {
  private final ModelLayout layout;
  private final boolean hasIntercept;
  private final Segments byFeature;

  /** For each feature, what its variable is multiplied by to give its coefficient. */
  private final double[] scales;

  /** Each feature's mean, or all zeros if the features are not centred. */
  private final double[] centres;

  FeatureScaling(
      ModelLayout layout,
      ColumnSummary summary,
      Penalty penalty,
      boolean hasIntercept,
      boolean centred,
      ThreadTeam threads) {
    byFeature = new Segments(threads, layout.features());
    this.layout = layout;
    this.hasIntercept = hasIntercept;
    scales = new double[layout.features()];
    centres = new double[layout.features()];
    for (int j = 0; j < scales.length; j++) {
      scales[j] = penalty.scale(summary.deviation(j));
      centres[j] = centred ? summary.mean(j) : 0;
    }
  }

  /** What the variable at this index is multiplied by to give its coefficient. */
  double scale(int index) {
    return scales[index / layout.outputs()];
  }

  /**
   * Converts one element of a model, or a bound on it, to its variable. An intercept is returned
   * unchanged, without the correction for centring.
   */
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
    if (outputs == 1) { // a separate loop, which the JIT compiler can vectorise
      model[rest] -=
          byFeature.sum((from, to) -> {
            for (int j = from; j < to; j++) {
              model[j] = variables[j] * scales[j];
            }
            return VectorOps.dot(centres, from, model, from, to - from);
          });
      return;
    }
    for (int j = 0; j < scales.length; j++) {
      for (int k = 0; k < outputs; k++) {
        model[j * outputs + k] = variables[j * outputs + k] * scales[j];
        model[rest + k] -= model[j * outputs + k] * centres[j];
      }
    }
  }

  /** Turns a function of the model into the same function of the variables. */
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
      byFeature.forEach((from, to) -> {
        for (int j = from; j < to; j++) {
          gradient[j] = (gradient[j] - byIntercept * centres[j]) * scales[j];
        }
      });
      return;
    }
    byFeature.forEach((from, to) -> {
      for (int j = from; j < to; j++) {
        for (int k = 0; k < outputs; k++) {
          int at = j * outputs + k;
          gradient[at] = (gradient[at] - gradient[rest + k] * centres[j]) * scales[j];
        }
      }
    });
  }
}
