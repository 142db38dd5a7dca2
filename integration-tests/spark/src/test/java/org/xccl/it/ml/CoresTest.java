package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.it.ml.Compare.with;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.xccl.it.TestCluster;
import org.xccl.ml.LinearFit;
import org.xccl.ml.MarginLoss;
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLinearRegression;
import org.xccl.ml.XcclLinearSVC;
import org.xccl.ml.XcclLogisticRegression;
import org.xccl.ml.XcclPCA;

/** One rank computes on all of its task's cores, and their number changes nothing else. */
class CoresTest {
  /** Each partition gives a block or two, so every pass has many chunks. */
  private static final int PARTITIONS = 12;

  private static final Set<Thread> CALLERS = ConcurrentHashMap.newKeySet();

  /** A cluster with one slot, and so one rank. */
  private static TestCluster oneRankOn(int cores) {
    return TestCluster.local(cores).with("spark.task.cpus", Integer.toString(cores));
  }

  @AfterEach
  void noThreadOutlivesItsFit() {
    CALLERS.clear();
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().startsWith("xccl-compute"));
  }

  @Test
  void everyEstimatorGivesTheSameBitsOnAnyNumberOfCores() {
    Data dense = Data.random(4000, 30, 30, 2).mixed();
    Data sparse = Data.random(6000, 200, 15, 3);
    // The optimiser's vectors have several segments, and PCA iterates.
    Data wide = Data.random(6000, 17_000, 30, 2);
    Map<String, double[]> expected = fitAll(1, dense, sparse, wide);
    for (int cores : new int[] {2, 3, 8}) {
      fitAll(cores, dense, sparse, wide)
          .forEach((fit, numbers) ->
              assertThat(Arrays.mismatch(numbers, expected.get(fit)))
                  .as("the first difference in %s, on %s cores", fit, cores)
                  .isEqualTo(-1));
    }
  }

  private static Map<String, double[]> fitAll(int cores, Data... sets) {
    Map<String, double[]> results = new LinkedHashMap<>();
    try (TestCluster cluster = oneRankOn(cores)) {
      for (Data data : sets) {
        Dataset<Row> frame = data.on(cluster, PARTITIONS).cache();
        estimators(data.points().get(0).features().size() > 4096)
            .forEach((name, estimator) ->
                results.put(
                    name + " of " + data, numbersOf(estimator.fit(binaryFor(estimator, frame)))));
      }
    }
    return results;
  }

  private static Dataset<Row> binaryFor(Estimator<?> estimator, Dataset<Row> frame) {
    return estimator instanceof XcclLinearSVC ? frame.where("label < 2") : frame;
  }

  private static Map<String, Estimator<?>> estimators(boolean wide) {
    String brief = "weightCol=weight maxIter=5 ";
    String elastic = brief + "regParam=0.001 elasticNetParam=0.5";
    Map<String, Estimator<?>> all = new LinkedHashMap<>();
    all.put("logistic", with(new XcclLogisticRegression(), wide ? elastic : brief));
    all.put("SVC", with(new XcclLinearSVC(), brief + "regParam=0.01"));
    all.put("Huber", with(new XcclLinearRegression(), brief + "loss=huber"));
    all.put("k-means", with(new XcclKMeans(), brief + (wide ? "k=2" : "k=30") + " seed=1"));
    all.put("PCA", new XcclPCA().setInputCol("features").setK(wide ? 1 : 3));
    if (!wide) {
      all.put("normal equations", with(new XcclLinearRegression(), brief));
      all.put("normal equations with L1", with(new XcclLinearRegression(), elastic));
    }
    return all;
  }

  private static double[] numbersOf(Model<?> model) {
    if (model instanceof LogisticRegressionModel logistic) {
      return join(logistic.coefficientMatrix().toArray(), logistic.interceptVector().toArray());
    } else if (model instanceof LinearSVCModel svc) {
      return join(svc.coefficients().toArray(), svc.intercept());
    } else if (model instanceof LinearRegressionModel linear) {
      return join(linear.coefficients().toArray(), linear.intercept(), linear.summary().r2());
    } else if (model instanceof KMeansModel clusters) {
      return join(
          Stream.of(clusters.clusterCenters())
              .flatMapToDouble(centre -> Arrays.stream(centre.toArray()))
              .toArray(),
          clusters.summary().trainingCost());
    }
    PCAModel pca = (PCAModel) model;
    return join(pca.pc().toArray(), pca.explainedVariance().toArray());
  }

  private static double[] join(double[] first, double... more) {
    return ArrayUtils.addAll(first, more);
  }

  private static Dataset<Row> rowsOn(TestCluster cluster) {
    return Data.random(2400, 30, 30, 0).on(cluster, PARTITIONS);
  }

  /** Holds up each thread's first call until this many threads have made one. */
  private static void awaitCallers(int count) {
    CALLERS.add(Thread.currentThread());
    while (CALLERS.size() < count && !TaskContext.get().isInterrupted()) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  /** Squared error, which fails if a second thread calls the same instance during one pass. */
  private static final class UnsharedLoss implements MarginLoss {
    private static final long serialVersionUID = 1;

    private final LongAccumulator calls;
    private transient Thread user;

    UnsharedLoss(LongAccumulator calls) {
      this.calls = calls;
    }

    @Override
    public double evaluate(double[] margins, double label) {
      if (user == null) {
        user = Thread.currentThread();
        awaitCallers(3);
      }
      if (!user.equals(Thread.currentThread())) {
        throw new IllegalStateException("Two threads share a loss.");
      }
      calls.add(1);
      margins[0] -= label;
      return margins[0] * margins[0] / 2;
    }
  }

  @Test
  void everyCoreCallsItsOwnCopyOfALoss() {
    try (TestCluster cluster = oneRankOn(3)) {
      LongAccumulator calls = cluster.context().sc().longAccumulator();
      new LinearFit(new UnsharedLoss(calls)).maxIter(0).fit(rowsOn(cluster));
      assertThat(CALLERS).hasSize(3);
      assertThat(calls.sum()).isEqualTo(2400);
    }
  }

  @Test
  void refusesALossThatCannotBeCopied() {
    Object notSerializable = new Object();
    LinearFit fit = new LinearFit((margins, label) -> notSerializable.hashCode());
    try (TestCluster cluster = oneRankOn(1)) {
      assertThatThrownBy(() -> fit.fit(rowsOn(cluster)))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("must be serializable");
    }
  }

  @Test
  void aWorkersExceptionIsTheCauseOfTheFailure() {
    try (TestCluster cluster = oneRankOn(3)) {
      LinearFit fit =
          new LinearFit((margins, label) -> {
            awaitCallers(3);
            if (Thread.currentThread().getName().startsWith("xccl-compute")) {
              throw new ArithmeticException("from a worker");
            }
            return 0;
          });
      assertThatThrownBy(() -> fit.fit(rowsOn(cluster)))
          .hasRootCauseExactlyInstanceOf(ArithmeticException.class)
          .hasRootCauseMessage("from a worker");
    }
  }

  @Test
  void cancellingStopsEveryThread() throws InterruptedException {
    try (TestCluster cluster = oneRankOn(3)) {
      Dataset<Row> rows = rowsOn(cluster);
      LinearFit fit =
          new LinearFit((margins, label) -> {
            awaitCallers(Integer.MAX_VALUE);
            return 1;
          });
      CancelTest.cancelWhen(cluster, () -> CALLERS.size() == 3, () -> fit.fit(rows));
    }
  }
}
