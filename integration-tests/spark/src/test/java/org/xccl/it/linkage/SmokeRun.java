package org.xccl.it.linkage;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.xccl.ReduceOp;
import org.xccl.job.SparkXccl;
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLinearRegression;
import org.xccl.ml.XcclLinearSVC;
import org.xccl.ml.XcclLogisticRegression;
import org.xccl.ml.XcclPCA;

/**
 * Runs one tiny job and one fit of each estimator in local mode. This covers the members of Spark
 * that the jar reaches by reflection, which {@link LinkageCheck} cannot see.
 */
public final class SmokeRun {
  private SmokeRun() {}

  /** It exits by itself, since a failure may leave a thread that keeps the JVM alive. */
  public static void main(String[] args) {
    try {
      run();
      checkNoThreadRemains();
      System.exit(0);
    } catch (IOException | InterruptedException | RuntimeException | Error e) {
      System.out.print("  " + ExceptionUtils.getStackTrace(e));
      System.exit(1);
    }
  }

  private static void run() throws IOException {
    SparkConf conf =
        new SparkConf()
            .setMaster("local[2]")
            .setAppName("smoke run")
            .set("spark.ui.enabled", "false")
            .set("spark.xccl.fallback", "false");
    try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
      runJob(JavaSparkContext.fromSparkContext(spark.sparkContext()));
      fit(rows(spark));
    }
    conf.set("spark.dynamicAllocation.enabled", "true")
        .set("spark.dynamicAllocation.testing", "true");
    try (JavaSparkContext context = new JavaSparkContext(conf)) {
      runJob(context);
    }
    System.out.println("  The five estimators ran, and a job on each launcher.");
  }

  /** A user's program must end once it has stopped Spark. */
  private static void checkNoThreadRemains() throws InterruptedException {
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (!thread.isDaemon() && thread != Thread.currentThread()) {
        thread.join(10_000);
        if (thread.isAlive()) {
          throw new AssertionError("The thread \"" + thread.getName() + "\" keeps the JVM alive.");
        }
      }
    }
  }

  private static void runJob(JavaSparkContext context) {
    double sum =
        SparkXccl.over(context.parallelize(IntStream.range(0, 10).boxed().toList(), 2))
            .runForRoot((comm, numbers) -> {
              double[] total = {0};
              numbers.forEach(number -> total[0] += number);
              comm.allReduce(total, ReduceOp.SUM);
              return total[0];
            });
    check("The job's sum", sum, 45);
  }

  /** The first feature is near 0 where the label is 0, and near 10 where it is 1. */
  private static Dataset<Row> rows(SparkSession spark) {
    List<Row> rows =
        IntStream.range(0, 12)
            .mapToObj(i -> RowFactory.create(i % 2.0, Vectors.dense(i % 2 * 10 + i / 1e4, i % 3)))
            .toList();
    StructType schema =
        new StructType()
            .add("label", DataTypes.DoubleType)
            .add("features", SQLDataTypes.VectorType());
    return spark.createDataFrame(rows, schema);
  }

  private static void fit(Dataset<Row> rows) {
    var regression = new XcclLinearRegression().setBackend("cpu").fit(rows);
    check("The slope", regression.coefficients().apply(0), 0.1);
    check("The slope's standard error", regression.summary().coefficientStandardErrors()[0], 0);
    var far = Vectors.dense(10, 1);
    check("The logistic class", new XcclLogisticRegression().fit(rows).predict(far), 1);
    check("The SVC's class", new XcclLinearSVC().setMaxIter(10).fit(rows).predict(far), 1);
    check("The k-means cost", new XcclKMeans().fit(rows).summary().trainingCost(), 8);
    var pca = new XcclPCA().setInputCol("features").setK(1).fit(rows);
    check("The first component", Math.abs(pca.pc().apply(0, 0)), 1);
  }

  private static void check(String what, double actual, double expected) {
    if (!(Math.abs(actual - expected) < 1e-3)) {
      throw new AssertionError(what + " is " + actual + ", but should be " + expected + ".");
    }
  }
}
