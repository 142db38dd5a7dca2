package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.xccl.it.ml.Compare.with;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.ml.Estimator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.xccl.it.TestCluster;
import org.xccl.ml.LinearFit;
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLinearRegression;
import org.xccl.ml.XcclPCA;

/** A cancelled fit ends inside its long computation, and not after it. */
@Tag("slow")
class CancelTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(1);

  /** A deadline that serves only to fail the test if a task does not stop. */
  private static final Duration HANG = Duration.ofSeconds(20);

  private static final AtomicInteger ROWS_SEEN = new AtomicInteger();

  @Test
  void aPassOverTheRowsStopsBeforeItsEnd() throws InterruptedException {
    int rows = 5000;
    Dataset<Row> frame = Data.random(rows, 2, 2, 0).on(SPARK, 1);
    LinearFit fit =
        new LinearFit((margins, label) -> {
          ROWS_SEEN.incrementAndGet();
          while (!TaskContext.get().isInterrupted()) {
            LockSupport.parkNanos(1_000_000);
          }
          return 1;
        });
    cancelWhen(SPARK, () -> ROWS_SEEN.get() > 0, () -> fit.fit(frame));
    assertThat(ROWS_SEEN.get()).isLessThan(rows);
  }

  static Stream<Arguments> longComputations() {
    return Stream.of(
        arguments(
            "dlabrd",
            Data.random(3000, 2048, 20, 0),
            new XcclPCA().setInputCol("features").setK(2)),
        arguments(
            "dtrsm",
            Data.random(3000, 4096, 20, 0),
            with(new XcclLinearRegression(), "solver=normal regParam=1")),
        arguments(
            "dgemm",
            Data.random(30_000, 8, 8, 0),
            with(new XcclKMeans(), "k=30000 initMode=random")));
  }

  /** The fit is cancelled while a thread is in the named routine of BLAS or LAPACK. */
  @ParameterizedTest(name = "{0}")
  @MethodSource("longComputations")
  void linearAlgebraStopsWhereItIs(String routine, Data data, Estimator<?> estimator)
      throws InterruptedException {
    Dataset<Row> frame = data.on(SPARK, 1);
    cancelWhen(SPARK, () -> isRunning(routine), () -> estimator.fit(frame));
  }

  private static boolean isRunning(String routine) {
    return Thread.getAllStackTraces().values().stream()
        .flatMap(Stream::of)
        .anyMatch(frame -> frame.getMethodName().equals(routine));
  }

  /**
   * Cancels the fit when {@code ready} holds, and returns once its task has freed the cluster's
   * only slot.
   */
  static void cancelWhen(TestCluster cluster, BooleanSupplier ready, Runnable fit)
      throws InterruptedException {
    CompletableFuture<Void> fitting = CompletableFuture.runAsync(fit);
    while (!ready.getAsBoolean()) {
      assertThat(fitting).isNotDone();
      Thread.sleep(5);
    }
    cluster.context().cancelAllJobs();
    fitting.exceptionally(cancelled -> null).join();
    assertThat(cluster.numbers(1, 1).countAsync()).succeedsWithin(HANG);
  }
}
