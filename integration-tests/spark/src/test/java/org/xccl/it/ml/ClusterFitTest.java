package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.xccl.it.ml.Compare.assertClose;
import static org.xccl.it.ml.Compare.last;
import static org.xccl.it.ml.Data.point;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.xccl.it.TestCluster;
import org.xccl.job.Progress;
import org.xccl.job.SparkXccl;
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLinearSVC;
import org.xccl.ml.XcclLogisticRegression;

@Tag("slow")
class ClusterFitTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.executors(2, 1);

  /** Kills one of this application's executors when the first attempt reports that iteration. */
  private static Consumer<Progress> killAt(int iteration, List<Progress> seen) {
    long pid =
        SparkXccl.over(SPARK.numbers(0, 1))
            .ranks(2)
            .runForRoot((comm, none) -> ProcessHandle.current().pid());
    return progress -> {
      seen.add(progress);
      if (progress.attempt() == 0 && progress.step() == iteration) {
        ProcessHandle.of(pid).orElseThrow().destroyForcibly();
      }
    };
  }

  private static void assertResumedSoonAfter(int iteration, List<Progress> seen) {
    List<Progress> later = seen.stream().filter(each -> each.attempt() > 0).toList();
    assertThat(later).isNotEmpty();
    assertThat(later.get(0).step()).isGreaterThanOrEqualTo(iteration - 10);
  }

  /**
   * Needs many iterations, each of which takes some time, so that an executor is killed before the
   * fit ends.
   */
  private static Dataset<Row> slow() {
    return Data.digits().on(SPARK, 4);
  }

  @Test
  void aLinearFitGoesOnAfterALostExecutor() {
    List<Progress> seen = new ArrayList<>();
    XcclLogisticRegression estimator =
        new XcclLogisticRegression()
            .setRegParam(1e-4)
            .setElasticNetParam(0.5)
            .setTol(1e-9)
            .setMaxIter(2000);
    LogisticRegressionModel whole = estimator.fit(slow());
    LogisticRegressionModel resumed = estimator.onProgress(killAt(25, seen)).fit(slow());
    assertResumedSoonAfter(25, seen);
    double[] history = resumed.summary().objectiveHistory();
    assertClose(last(history), last(whole.summary().objectiveHistory()), 1e-5);
    assertClose(
        Arrays.copyOf(history, 10), Arrays.copyOf(whole.summary().objectiveHistory(), 10), 1e-9);
  }

  @Test
  void kMeansGoesOnAfterALostExecutor() {
    List<Progress> seen = new ArrayList<>();
    Dataset<Row> frame = Data.random(20_000, 10, 10, 0).on(SPARK, 4);
    XcclKMeans estimator = new XcclKMeans().setK(30).setTol(0).setMaxIter(150);
    var whole = estimator.fit(frame).summary();
    var resumed = estimator.onProgress(killAt(12, seen)).fit(frame).summary();
    assertResumedSoonAfter(12, seen);
    assertClose(resumed.trainingCost(), whole.trainingCost(), 1e-9);
    assertThat(resumed.numIter()).isEqualTo(whole.numIter());
  }

  @Test
  void millionsOfFeaturesGiveTheSameBitsEachTime() {
    Dataset<Row> frame = Data.random(400, 2_000_001, 10, 2).on(SPARK).cache();
    frame.count();
    XcclLogisticRegression estimator =
        new XcclLogisticRegression().setRegParam(1).setMaxIter(4).setRanks(2);
    Vector first = estimator.fit(frame).coefficients();
    assertThat(estimator.fit(frame).coefficients()).isEqualTo(first);
    assertClose(estimator.setRanks(1).fit(frame).coefficients().toArray(), first.toArray(), 1e-9);
    assertThat(first.numNonzeros()).isGreaterThan(3900);
  }

  @Test
  void badRowsInAnExecutorAreNamedOnTheDriver() {
    Dataset<Row> frame = Data.of(point(0, 1), point(1, Double.NaN)).on(SPARK);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new XcclLinearSVC().fit(frame))
        .withMessageContaining("NaN at index 0");
  }
}
