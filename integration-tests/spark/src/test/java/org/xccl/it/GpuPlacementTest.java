package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.ReduceOp;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.ml.XcclKMeans;

/** Which GPU each rank gets, on real executors with the real NCCL over a test double of CUDA. */
class GpuPlacementTest {
  private static final List<String> VISIBLE = List.of("3", "2", "1", "0");

  record RankPlacement(String executor, String address, int device, int cpus, double sum)
      implements Serializable {}

  private static List<RankPlacement> placements(XcclJob<Integer> job) {
    return job.run((comm, rows) -> {
      double[] sum = {0};
      rows.forEach(row -> sum[0] += row);
      comm.allReduce(sum, ReduceOp.SUM);
      TaskContext task = TaskContext.get();
      return new RankPlacement(
          SparkEnv.get().executorId(),
          task.resourcesJMap().get("gpu").addresses()[0],
          comm.device().orElseThrow(),
          task.cpus(),
          sum[0]);
    });
  }

  /** As RAPIDS users configure it: Spark would put four tasks on each GPU. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachRankGetsAWholeGpuWhereTasksAskForAFraction(boolean dynamic, @TempDir Path folder)
      throws IOException {
    Path doubles = TestCluster.checkout().resolve("native/target/test/doubles");
    assumeTrue(Files.exists(doubles), "The doubles need a C compiler and XCCL_NCCL_PREFIX.");
    try (TestCluster cluster =
        twoExecutorsWithTwoGpus(folder, "0.25")
            .withDynamicAllocation()
            .with("spark.dynamicAllocation.enabled", "" + dynamic)
            .with("spark.executorEnv.LD_LIBRARY_PATH", doubles.toString())
            .with(
                "spark.executorEnv.XCCL_DOUBLE_NCCL",
                System.getenv("XCCL_NCCL_PREFIX") + "/newest/lib/libnccl.so.2")
            .with("spark.executorEnv.NCCL_SOCKET_IFNAME", "lo")
            .with("spark.executorEnv.NCCL_IB_DISABLE", "1")
            .with("spark.executorEnv.NCCL_RAS_ENABLE", "0")
            .with("spark.executorEnv.CUDA_VISIBLE_DEVICES", String.join(",", VISIBLE))) {
      XcclJob<Integer> job = SparkXccl.over(cluster.numbers(100, 7));

      List<RankPlacement> placements = placements(job);
      assertThat(placements)
          .extracting(RankPlacement::device)
          .containsExactlyInAnyOrder(0, 1, 2, 3);
      assertThat(placements).extracting(RankPlacement::sum).containsOnly(4950.0);

      assertThat(placements(job.ranks(3)))
          .extracting(RankPlacement::device)
          .hasSize(3)
          .doesNotHaveDuplicates();

      List<RankPlacement> spread =
          placements(SparkXccl.over(cluster.numbers(100, 7)).ranksPerExecutor(1));
      assertThat(spread).extracting(RankPlacement::executor).hasSize(2).doesNotHaveDuplicates();
      if (dynamic) {
        return; // Spark's own addresses are not used, and a profile would get other executors
      }
      assertThat(spread)
          .allMatch(placement -> placement.address.equals(VISIBLE.get(placement.device)));

      List<RankPlacement> chosen =
          placements(
              SparkXccl.over(cluster.numbers(100, 7))
                  .resources(
                      new ResourceProfileBuilder()
                          .require(new TaskResourceRequests().cpus(7).resource("gpu", 1))
                          .build()));
      assertThat(chosen).extracting(RankPlacement::cpus).containsExactly(7, 7);
    }
  }

  /** These executors have no NCCL. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFitTakesTheCoresThatGpusLeaveIdle(boolean dynamic, @TempDir Path folder)
      throws IOException {
    try (TestCluster cluster =
        twoExecutorsWithTwoGpus(folder, "1")
            .withDynamicAllocation()
            .with("spark.dynamicAllocation.enabled", "" + dynamic)
            .with("spark.cores.max", "8")
            .with("spark.executorEnv.XCCL_NCCL_LIBRARY", "/nowhere/libnccl.so.2")) {
      XcclJob<Integer> job = SparkXccl.over(cluster.numbers(100, 7));
      assertThat(job.backend("cpu").run((comm, rows) -> XcclContext.get().cores()))
          .containsExactly(4, 4);
      assertThatThrownBy(() -> job.run(Ranks::total)).hasMessageContaining("nccl");
      Dataset<Row> rows = MissingInternalTest.Application.rows(cluster);
      assertThat(new XcclKMeans().fit(rows).clusterCenters()).hasSize(2);
      assertThatThrownBy(() -> new XcclKMeans().setBackend("nccl").fit(rows))
          .hasMessageContaining("nccl");
    }
  }

  private static TestCluster twoExecutorsWithTwoGpus(Path folder, String gpusPerTask)
      throws IOException {
    // It lists GPUs by number, as the script in Spark's own examples does.
    Path script =
        Files.writeString(
            folder.resolve("find-gpus"),
            "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"0\", \"1\", \"2\", \"3\"]}'\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    return TestCluster.at("local-cluster[1,16,2048]")
        .with("spark.worker.resource.gpu.amount", "4")
        .with("spark.worker.resource.gpu.discoveryScript", script.toString())
        .with("spark.executor.cores", "8")
        .with("spark.executor.resource.gpu.amount", "2")
        .with("spark.task.resource.gpu.amount", gpusPerTask);
  }
}
