package org.xccl.ml.linear;

import java.io.Serializable;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.Param;
import org.jspecify.annotations.Nullable;
import org.xccl.ml.data.InvalidInputException;

/** The params of a logistic regression that bound its coefficients and intercepts. */
public record LogisticBounds(Side lower, Side upper) implements Serializable {
  /**
   * The lower or the upper bounds. {@code none} is the infinity that stands for a bound that is not
   * set.
   */
  private record Side(
      String name, double none, @Nullable Matrix coefficients, @Nullable Vector intercepts)
      implements Serializable {

    void checkFits(ModelLayout layout) {
      int outputs = layout.outputs();
      if (coefficients != null
          && (coefficients.numRows() != outputs || coefficients.numCols() != layout.features())) {
        throw new InvalidInputException(
            ("%sBoundsOnCoefficients must have the shape %s x %s, with one row if binomial and one"
                    + " for each class if multinomial, but is %s x %s.")
                .formatted(
                    name,
                    outputs,
                    layout.features(),
                    coefficients.numRows(),
                    coefficients.numCols()));
      }
      if (intercepts != null && intercepts.size() != outputs) {
        throw new InvalidInputException(
            ("%sBoundsOnIntercepts must have size %s, which is 1 if binomial and the number of"
                    + " classes if multinomial, but has size %s.")
                .formatted(name, outputs, intercepts.size()));
      }
    }

    double at(ModelLayout layout, int index) {
      int output = index % layout.outputs();
      if (layout.isCoefficient(index)) {
        return coefficients == null ? none : coefficients.apply(output, index / layout.outputs());
      }
      return intercepts == null ? none : intercepts.apply(output);
    }
  }

  public static LogisticBounds of(LogisticRegression params) {
    return new LogisticBounds(
        new Side(
            "lower",
            Double.NEGATIVE_INFINITY,
            ifSet(params, params.lowerBoundsOnCoefficients()),
            ifSet(params, params.lowerBoundsOnIntercepts())),
        new Side(
            "upper",
            Double.POSITIVE_INFINITY,
            ifSet(params, params.upperBoundsOnCoefficients()),
            ifSet(params, params.upperBoundsOnIntercepts())));
  }

  private static <T> @Nullable T ifSet(LogisticRegression params, Param<T> param) {
    return params.isSet(param) ? params.getOrDefault(param) : null;
  }

  /**
   * Checks the bounds against a model's layout and returns them, or returns null if none is set.
   */
  @Nullable Bounds on(ModelLayout layout) {
    if (lower.coefficients == null
        && lower.intercepts == null
        && upper.coefficients == null
        && upper.intercepts == null) {
      return null;
    }
    lower.checkFits(layout);
    upper.checkFits(layout);
    for (int i = 0; i < layout.length(); i++) {
      if (!(lower.at(layout, i) <= upper.at(layout, i))) {
        throw new InvalidInputException(
            "lowerBoundsOn%1$s must not exceed upperBoundsOn%1$s, but one pair is %2$s and %3$s."
                .formatted(
                    layout.isCoefficient(i) ? "Coefficients" : "Intercepts",
                    lower.at(layout, i),
                    upper.at(layout, i)));
      }
    }
    return new Bounds(i -> lower.at(layout, i), i -> upper.at(layout, i));
  }
}
