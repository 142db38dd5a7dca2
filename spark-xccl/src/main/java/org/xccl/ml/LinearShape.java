package org.xccl.ml;

import java.io.Serializable;
import org.xccl.ml.linear.ModelLayout;

/**
 * The serial form of a {@link ModelLayout} inside a {@link LinearSolution}. Solutions that users
 * have serialised name this record and its components, so they may not be renamed or moved.
 */
record LinearShape(int features, int outputs, int extras) implements Serializable {
  static LinearShape of(ModelLayout layout) {
    return new LinearShape(layout.features(), layout.outputs(), layout.extras());
  }

  ModelLayout layout() {
    return new ModelLayout(features, outputs, extras);
  }
}
