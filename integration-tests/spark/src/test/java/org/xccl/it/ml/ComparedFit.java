package org.xccl.it.ml;

import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.feature.LabeledPoint;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.xccl.ml.XcclLogisticRegression;

/** A small fit, for applications that show that the estimators work on some kind of cluster. */
public final class ComparedFit {
  private static final String PARAMS = "regParam=0.1" + Compare.CONVERGED;

  private ComparedFit() {}

  /** Fits a logistic regression to four partitions, and fails unless the model is MLlib's. */
  public static void check(SparkSession spark) {
    List<LabeledPoint> points =
        Data.random(400, 5, 5, 2).points().stream()
            .map(point -> new LabeledPoint(point.label(), point.features()))
            .toList();
    Dataset<Row> rows =
        spark.createDataFrame(
            JavaSparkContext.fromSparkContext(spark.sparkContext()).parallelize(points, 4),
            LabeledPoint.class);
    var actual = Compare.with(new XcclLogisticRegression(), PARAMS).fit(rows);
    var expected = Compare.with(new LogisticRegression(), PARAMS).fit(rows);
    Compare.assertClose(actual.coefficients().toArray(), expected.coefficients().toArray(), 1e-5);
    Compare.assertClose(actual.intercept(), expected.intercept(), 1e-5);
  }
}
