package org.xccl.ml;

import java.io.Serializable;

/**
 * How a linear model's numbers lie in one array: feature 0's coefficient for each output, then
 * feature 1's, and so on; then each output's intercept; then the loss's own parameters.
 *
 * @param extras how many parameters the loss has. It gets them after a row's margins.
 */
record ModelLayout(int features, int outputs, int extras) implements Serializable {
  ModelLayout {
    InvalidInputException.checkLength(
        (features + 1L) * outputs + extras,
        "A model of " + features + " features and " + outputs + " classes");
  }

  int coefficient(int output, int feature) {
    return feature * outputs + output;
  }

  int intercept(int output) {
    return coefficient(output, features);
  }

  int length() {
    return intercept(outputs + extras);
  }

  /** Whether the number at this index is a coefficient. */
  boolean isCoefficient(int index) {
    return index < intercept(0);
  }
}
