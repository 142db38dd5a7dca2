package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.ReduceOp.SUM;

import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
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
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.XcclBuffer;
import org.xccl.XcclStream;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.job.XcclJobException;
import org.xccl.ml.XcclLogisticRegression;

/**
 * Spark jobs on the doubles. GpuPlacementTest, among the integration tests, has the cases that
 * differ between Spark's versions.
 */
@ExtendWith(Doubles.class)
@Tag(Doubles.EACH_NCCL)
class SparkGpuTest {
  /** What a rank that has all-reduced tells of itself. */
  record RankPlacement(String backend, int device, long process) implements Serializable {}

  private static SparkConf base() {
    return new SparkConf()
        .setAppName("gpu test")
        .set("spark.ui.enabled", "false")
        .set("spark.xccl.keepAlive", "0") // so that a job leaves nothing behind
        .set("spark.executor.extraClassPath", System.getProperty("xccl.test.classes"))
        .set(
            "spark.executor.extraJavaOptions",
            "-Xcheck:jni -XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
  }

  /** The shipped configuration, for the first few of the fake GPUs. */
  private static SparkConf cluster(int gpus) {
    SparkConf conf = base();
    Run.with(Map.of("XCCL_DOUBLE_DEVICES", "" + gpus), Checkout.file("examples/local-gpu-cluster"))
        .succeeded()
        .lines()
        .map(line -> line.split("=", 2))
        .forEach(pair -> conf.set(pair[0], pair[1]));
    return conf;
  }

  private static SparkConf local() {
    return base()
        .setMaster("local[8]")
        .set("spark.driver.resource.gpu.amount", "4")
        .set(
            "spark.driver.resource.gpu.discoveryScript",
            Checkout.file("examples/find-gpus").toString());
  }

  private static XcclJob<Integer> job(JavaSparkContext spark) {
    return SparkXccl.over(spark.parallelize(List.of(1, 2, 3)));
  }

  private static List<RankPlacement> placements(XcclJob<Integer> job) {
    return job.run((comm, rows) -> {
      Sums.ofArrays(comm);
      Sums.input(comm); // never closed: the task's end must free it
      return new RankPlacement(
          comm.backend().name(), comm.device().orElse(-1), ProcessHandle.current().pid());
    });
  }

  @Test
  void executorsServeTheNextJobAfterEachKindOfFailure() {
    try (JavaSparkContext spark =
        new JavaSparkContext(cluster(2).set("spark.xccl.keepAlive", "10m"))) {
      List<RankPlacement> first = placements(job(spark));
      assertThat(first).extracting(RankPlacement::backend).containsExactly("nccl", "nccl");
      assertThat(first).extracting(RankPlacement::device).doesNotHaveDuplicates();
      assertThat(first).extracting(RankPlacement::process).doesNotHaveDuplicates();
      assertThatThrownBy(() -> placements(job(spark).ranks(3)))
          .hasMessageContainingAll("3 ranks", "more GPUs");

      Doubles.inject("ncclAllReduce 1 async");
      assertThatThrownBy(() -> placements(job(spark)))
          .hasMessageContaining("injected failure in ncclAllReduce");
      first.forEach(placement -> Doubles.assertNothingLiveIn(placement.process));

      Doubles.inject("ncclAllReduce * hang");
      assertThatThrownBy(() -> hang(job(spark).onProgress(progress -> spark.cancelAllJobs())))
          .isInstanceOf(XcclJobException.class);
      first.forEach(placement -> Doubles.assertNothingLiveIn(placement.process));
      Doubles.inject();
      assertThat(placements(job(spark))).containsExactlyInAnyOrderElementsOf(first);

      Doubles.inject("ncclAllReduce * hang");
      ProcessHandle victim = ProcessHandle.of(first.get(1).process).orElseThrow();
      assertThatThrownBy(() -> hang(job(spark).onProgress(progress -> victim.destroyForcibly())))
          .isInstanceOf(XcclJobException.class);
      Doubles.assertNothingLiveIn(first.get(0).process);
      Doubles.inject();
      assertThat(placements(job(spark).ranks(2)))
          .contains(first.get(0))
          .doesNotContain(first.get(1));
    }
  }

  /** So many features that the ranks divide the optimiser's work among them. */
  @Test
  void anEstimatorFitsTheSameModelAsOnTheCpu() {
    try (JavaSparkContext spark = new JavaSparkContext(local())) {
      List<Row> rows =
          IntStream.range(0, 200)
              .mapToObj(i ->
                  RowFactory.create(
                      i % 3 == 0 ? 1.0 : 0.0,
                      Vectors.sparse(
                          40_000, new int[] {i % 6, 100 + 199 * i}, new double[] {1, i % 7})))
              .toList();
      Dataset<Row> frame =
          SparkSession.builder()
              .config(spark.getConf())
              .getOrCreate()
              .createDataFrame(
                  rows,
                  new StructType()
                      .add("label", DataTypes.DoubleType)
                      .add("features", SQLDataTypes.VectorType()));
      XcclLogisticRegression estimator =
          new XcclLogisticRegression().setRegParam(0.1).setMaxIter(5).setRanks(2);
      assertThat(estimator.setBackend("nccl").fit(frame).coefficients().toArray())
          .containsExactly(
              estimator.setBackend("cpu").fit(frame).coefficients().toArray(), Offset.offset(1e-9));
    }
  }

  @Test
  void aKeptCommunicatorServesTheNextJobWithoutItsBuffersUntilItIsReleased() {
    try (JavaSparkContext spark =
        new JavaSparkContext(local().set("spark.xccl.keepAlive", "10m"))) {
      List<RankPlacement> first = placements(job(spark));
      Map<String, Integer> kept = Doubles.live();
      assertThat(kept).containsEntry("comms", 4);
      Doubles.inject("ncclCommInitRankConfig * error");
      for (int again = 0; again < 5; again++) {
        assertThat(placements(job(spark))).isEqualTo(first);
      }
      assertThat(Doubles.live()).isEqualTo(kept);
      SparkXccl.releaseCommunicators(spark.sc());
    }
  }

  /** Reports progress once every rank's kernel is on its stream. */
  private static void hang(XcclJob<Integer> job) {
    job.run((comm, rows) -> {
      XcclBuffer buffer = Sums.input(comm);
      XcclStream stream = comm.newStream();
      comm.allReduce(buffer, buffer, SUM, stream);
      comm.barrier();
      XcclContext.get().report(1, Map.of());
      stream.synchronize();
      return null;
    });
  }

  /** Two workers on one host both discover the same first GPU. */
  @Test
  void twoRanksOnOneGpuAreRefusedBeforeNcclIsCalled() {
    Doubles.inject("ncclCommInitRankConfig * error");
    try (JavaSparkContext spark =
        new JavaSparkContext(cluster(1).setMaster("local-cluster[2,1,2048]"))) {
      assertThatThrownBy(() -> placements(job(spark)))
          .hasMessageContainingAll(
              "executor 0",
              "executor 1",
              Doubles.uuid(0),
              "spark.worker.resource.gpu.discoveryScript");
    }
  }

  @Test
  void gpusWithoutNcclAreAnErrorUnlessAnotherBackendIsAskedFor(@TempDir Path folder) {
    SparkConf conf =
        cluster(1).setExecutorEnv("XCCL_NCCL_LIBRARY", folder.resolve("libnone.so").toString());
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      assertThatThrownBy(() -> placements(job(spark)))
          .isInstanceOf(XcclJobException.class)
          .hasMessageContainingAll("libnone.so", "Install NCCL");
      assertThat(placements(job(spark).backend("cpu")))
          .extracting(RankPlacement::device)
          .containsExactly(-1);
    }
  }

  @Test
  void localModeGivesEachOfTheDriversGpusARank() {
    try (JavaSparkContext spark = new JavaSparkContext(local())) {
      assertThat(placements(job(spark)))
          .extracting(RankPlacement::device)
          .containsExactly(0, 1, 2, 3);
    }
  }

  @Test
  void localModeWithoutResourcesTakesTheBackendFromTheSetting() {
    String plugin = Checkout.built("libexample.so").toString();
    try (JavaSparkContext spark =
        new JavaSparkContext(base().setMaster("local[2]").set("spark.xccl.backend", plugin))) {
      assertThat(placements(job(spark)))
          .extracting(RankPlacement::backend)
          .containsExactly(plugin, plugin);
      assertThat(placements(job(spark).backend("nccl")))
          .extracting(RankPlacement::device)
          .containsExactly(0);
      assertThat(placements(job(spark).backend("nccl").ranks(2)))
          .extracting(RankPlacement::device)
          .containsExactly(0, 1);
    }
  }
}
