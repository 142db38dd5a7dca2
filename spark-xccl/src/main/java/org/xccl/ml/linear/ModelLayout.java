package org.xccl.ml.linear;

import java.io.Serializable;
import org.xccl.ml.data.InvalidInputException;

/**
 * How a linear model is laid out in one array: feature 0's coefficient for each output, then
 * feature 1's, and so on; then each output's intercept; then the loss's own parameters.
 *
 * @param extras how many parameters of its own the loss has, such as Huber's scale. They are passed
 *     to the loss after a row's margins.
 */
public record ModelLayout(int features, int outputs, int extras) implements Serializable {
  public ModelLayout {
    InvalidInputException.checkLength(
        (features + 1L) * outputs + extras,
        "A model of " + features + " features and " + outputs + " classes");
  }

  public int coefficient(int output, int feature) {
    return feature * outputs + output;
  }

  public int intercept(int output) {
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
