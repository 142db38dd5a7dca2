package org.xccl.ml;

import java.io.Serializable;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.xccl.ml.linear.LogisticRegressionAlgorithm;

/**
 * Holds a part of the serial form of {@link XcclLogisticRegression}. Estimators that users have
 * serialised name the nested record, so neither it nor this class may be renamed or moved. The
 * fitting is done by {@link LogisticRegressionAlgorithm}.
 */
final class LogisticAlgorithm {
  private LogisticAlgorithm() {}

  /** The model that was given to {@link XcclLogisticRegression#setInitialModel}. */
  record Start(Matrix coefficients, Vector intercepts) implements Serializable {}
}
