package org.xccl.benchmarks;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.classification.LinearSVC;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.clustering.KMeans;
import org.apache.spark.ml.feature.PCA;
import org.apache.spark.ml.regression.LinearRegression;
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLinearRegression;
import org.xccl.ml.XcclLinearSVC;
import org.xccl.ml.XcclLogisticRegression;
import org.xccl.ml.XcclPCA;

/**
 * One data set, and two estimators with the same params.
 *
 * @param slack how much higher our loss may be, as a share of MLlib's
 */
record FitCase(
    String name,
    FitData data,
    Estimator<?> mllib,
    Estimator<?> xccl,
    Map<String, Object> params,
    double slack) {

  FitCase {
    params.forEach((param, value) -> {
      mllib.set(mllib.getParam(param), value);
      xccl.set(xccl.getParam(param), value);
    });
  }

  /** Cases on one data set are neighbours, so that it is cached once. */
  static List<FitCase> all() {
    return List.of(
        logistic("logistic-dense", FitData.DENSE, Map.of("regParam", 1e-4)),
        svc("svc-dense", FitData.DENSE),
        linear("normal-equations-dense", FitData.REGRESSION, Map.of()),
        linear("least-squares-lbfgs-dense", FitData.REGRESSION, Map.of("solver", "l-bfgs")),
        linear("huber-dense", FitData.REGRESSION, Map.of("loss", "huber")),
        pca("pca-dense", FitData.REGRESSION, 10),
        logistic("logistic-sparse", FitData.SPARSE, Map.of("regParam", 0.01, "maxIter", 30)),
        logistic("logistic-ten-classes", FitData.TEN_CLASSES, Map.of("regParam", 1e-4)),
        kMeans("kmeans-dense", FitData.BLOBS, 64),
        logistic("logistic-fashion", FitData.FASHION, Map.of("regParam", 1e-3)),
        kMeans("kmeans-fashion", FitData.FASHION, 10),
        pca("pca-fashion", FitData.FASHION, 50),
        logistic("logistic-small", FitData.SMALL, Map.of("regParam", 0.01)),
        kMeans("kmeans-small", FitData.SMALL, 8),
        linear("normal-equations-small", FitData.SMALL, Map.of()),
        pca("pca-small", FitData.SMALL, 5));
  }

  /** The cases in whose names the pattern is found, by data set. */
  static Map<FitData, List<FitCase>> matching(String pattern) {
    Pattern wanted = Pattern.compile(pattern);
    return all().stream()
        .filter(each -> wanted.matcher(each.name()).find())
        .collect(Collectors.groupingBy(FitCase::data, LinkedHashMap::new, Collectors.toList()));
  }

  private static FitCase logistic(String name, FitData data, Map<String, Object> params) {
    return new FitCase(
        name, data, new LogisticRegression(), new XcclLogisticRegression(), params, 1e-3);
  }

  private static FitCase svc(String name, FitData data) {
    return new FitCase(
        name, data, new LinearSVC(), new XcclLinearSVC(), Map.of("regParam", 0.01), 1e-3);
  }

  private static FitCase linear(String name, FitData data, Map<String, Object> params) {
    return new FitCase(
        name, data, new LinearRegression(), new XcclLinearRegression(), params, 1e-3);
  }

  private static FitCase kMeans(String name, FitData data, int k) {
    return new FitCase(name, data, new KMeans(), new XcclKMeans(), Map.of("k", k), 1e-2);
  }

  private static FitCase pca(String name, FitData data, int k) {
    Map<String, Object> params = Map.of("k", k, "inputCol", "features", "outputCol", "projected");
    return new FitCase(name, data, new PCA(), new XcclPCA(), params, 1e-6);
  }
}
