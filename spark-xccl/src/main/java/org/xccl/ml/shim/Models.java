package org.xccl.ml.shim;

import java.util.Arrays;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.Matrix;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.mllib.linalg.Vectors;

/** Makes the stock models, whose constructors are private to MLlib. */
public final class Models {
  private Models() {}

  public static LogisticRegressionModel logistic(
      String uid, Matrix coefficients, Vector intercepts, int classes, boolean multinomial) {
    return new LogisticRegressionModel(uid, coefficients, intercepts, classes, multinomial);
  }

  public static LinearSVCModel svc(String uid, Vector coefficients, double intercept) {
    return new LinearSVCModel(uid, coefficients, intercept);
  }

  public static LinearRegressionModel linear(
      String uid, Vector coefficients, double intercept, double scale) {
    return new LinearRegressionModel(uid, coefficients, intercept, scale);
  }

  public static KMeansModel kMeans(
      String uid, double[][] centres, String measure, double cost, int iterations) {
    var vectors =
        Arrays.stream(centres)
            .map(Vectors::dense)
            .toArray(org.apache.spark.mllib.linalg.Vector[]::new);
    return new KMeansModel(
        uid, new org.apache.spark.mllib.clustering.KMeansModel(vectors, measure, cost, iterations));
  }

  public static PCAModel pca(String uid, DenseMatrix components, DenseVector explainedVariance) {
    return new PCAModel(uid, components, explainedVariance);
  }
}
