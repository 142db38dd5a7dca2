package org.xccl.benchmarks;

import static org.apache.spark.sql.functions.col;

import java.io.Serializable;
import java.util.Arrays;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.stat.Summarizer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Works out a model's objective from its predictions, so that no fit reports on itself. */
final class FitLoss {
  private interface RowLoss extends Serializable {
    double of(Vector features, double label);
  }

  private FitLoss() {}

  static double of(Model<?> model, Dataset<Row> data) {
    if (model instanceof LogisticRegressionModel logistic) {
      return mean(data, (x, y) -> -Math.log(logistic.predictProbability(x).apply((int) y)))
          + ridge(data, logistic.getRegParam(), logistic.coefficientMatrix().transpose().toArray());
    } else if (model instanceof LinearSVCModel svc) {
      return mean(data, (x, y) -> Math.max(0, 1 - svc.predictRaw(x).apply((int) y)))
          + ridge(data, svc.getRegParam(), svc.coefficients().toArray());
    } else if (model instanceof LinearRegressionModel linear) { // the cases have no penalty
      return mean(data, (x, y) -> regressionLoss(linear, linear.predict(x) - y));
    } else if (model instanceof KMeansModel kMeans) {
      Vector[] centres = kMeans.clusterCenters();
      return mean(data, (x, y) -> Vectors.sqdist(x, centres[kMeans.predict(x)]));
    }
    PCAModel pca = (PCAModel) model;
    return totalVariance(data, "features") - totalVariance(pca.transform(data), pca.getOutputCol());
  }

  /** 0 for a fit that does not iterate. */
  static int iterations(Model<?> model) {
    if (model instanceof LogisticRegressionModel logistic) {
      return logistic.summary().totalIterations();
    } else if (model instanceof LinearSVCModel svc) {
      return svc.summary().totalIterations();
    } else if (model instanceof LinearRegressionModel linear) {
      return linear.summary().totalIterations();
    }
    return model instanceof KMeansModel kMeans ? kMeans.summary().numIter() : 0;
  }

  private static double regressionLoss(LinearRegressionModel model, double error) {
    if (!model.getLoss().equals("huber")) {
      return error * error / 2;
    }
    double scaled = Math.abs(error) / model.scale();
    double inner = Math.min(scaled, model.getEpsilon());
    return model.scale() * (1 + inner * (2 * scaled - inner)) / 2;
  }

  private static double mean(Dataset<Row> data, RowLoss loss) {
    return data.toJavaRDD().mapToDouble(row -> loss.of(row.getAs(1), row.getDouble(0))).mean();
  }

  /** The coefficients are one output's, then the next one's. */
  private static double ridge(Dataset<Row> data, double regParam, double[] coefficients) {
    double[] variances = variances(data, "features");
    double sum = 0;
    for (int i = 0; i < coefficients.length; i++) {
      sum += coefficients[i] * coefficients[i] * variances[i % variances.length];
    }
    return regParam * sum / 2;
  }

  private static double totalVariance(Dataset<Row> data, String column) {
    return Arrays.stream(variances(data, column)).sum();
  }

  private static double[] variances(Dataset<Row> data, String column) {
    return data.select(Summarizer.variance(col(column))).first().<Vector>getAs(0).toArray();
  }
}
