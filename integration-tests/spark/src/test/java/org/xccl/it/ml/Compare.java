package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.Params;

/** Sets two estimators up alike, and compares what they find. */
final class Compare {
  /** Params that make both optimisers run until they can go no further. */
  static final String CONVERGED = " tol=1e-12 maxIter=1000";

  private Compare() {}

  /** Sets params from text such as {@code regParam=0.1 weightCol=weight}. */
  static <P extends Params> P with(P estimator, String params) {
    for (String pair : params.trim().split(" +", -1)) {
      if (!pair.isEmpty()) {
        String[] parts = pair.split("=", 2);
        Param<Object> param = estimator.getParam(parts[0]);
        boolean isText = param.getClass() == Param.class;
        estimator.set(param, isText ? parts[1] : param.jsonDecode(json(param, parts[1])));
      }
    }
    return estimator;
  }

  private static String json(Param<?> param, String value) {
    boolean isDouble = param.getClass().getSimpleName().equals("DoubleParam");
    return isDouble ? Double.toString(Double.parseDouble(value)) : value;
  }

  /**
   * Asserts that the distance between the vectors is at most {@code share} times the expected
   * vector's length.
   */
  static void assertClose(double[] actual, double[] expected, double share) {
    assertThat(actual).hasSameSizeAs(expected);
    double distance = Math.sqrt(Vectors.sqdist(Vectors.dense(actual), Vectors.dense(expected)));
    assertThat(distance)
        .as("the distance between%n%s and%n%s", head(actual), head(expected))
        .isLessThanOrEqualTo(share * Vectors.norm(Vectors.dense(expected), 2));
  }

  static void assertClose(double actual, double expected, double share) {
    assertClose(new double[] {actual}, new double[] {expected}, share);
  }

  static double last(double[] history) {
    return history[history.length - 1];
  }

  private static String head(double[] values) {
    return Arrays.toString(Arrays.copyOf(values, Math.min(12, values.length)));
  }
}
