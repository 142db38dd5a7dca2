package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.ExecutorDecommissionInfo;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.job.shim.ScalaBridge;
import scala.Option;

/** Executors that are registered, but leaving, excluded or partly busy. */
@Tag("slow")
final class UnavailableExecutorTest {
  @Test
  void aJobOutlastsTheDecommissioningOfOneOfItsExecutors() {
    try (TestCluster cluster =
        TestCluster.executors(2, 1)
            .with("spark.decommission.enabled", "true")
            .with("spark.storage.decommission.enabled", "true")
            .with("spark.storage.decommission.replicationReattemptInterval", "100ms")) {
      var backend = (CoarseGrainedSchedulerBackend) cluster.context().sc().schedulerBackend();
      SparkXccl.over(cluster.context().emptyRDD()).ranks(2).run((comm, rows) -> 0);
      JavaRDD<Integer> output =
          SparkXccl.over(cluster.numbers(100, 8).map(UnavailableExecutorTest::slowly))
              .ranks(2)
              .onProgress(progress ->
                  backend.decommissionExecutor(
                      "0",
                      new ExecutorDecommissionInfo("spot instance", Option.empty()),
                      true,
                      false))
              .mapPartitions((comm, rows) -> {
                List<Integer> before = Ranks.list(rows);
                if (SparkEnv.get().executorId().equals("0")) {
                  assertThat(storedBlocks()).isPositive();
                  XcclContext.get().report(0, Map.of());
                  Ranks.await(() -> storedBlocks() == 0);
                }
                assertThat(Ranks.total(comm, rows)).isEqualTo(4950);
                assertThat(Ranks.list(rows)).isEqualTo(before);
                return rows.iterator();
              });
      assertThat(output.collect()).hasSize(100).doesNotHaveDuplicates();
      int jobs = jobsSoFar(cluster);
      assertThat(SparkXccl.over(cluster.context().emptyRDD()).run((comm, rows) -> 0)).hasSize(1);
      assertThat(jobsSoFar(cluster)).as("No job waited for executors").isEqualTo(jobs + 1);
    }
  }

  /** So that both executors get partitions. */
  private static int slowly(int row) {
    Ranks.pause(5);
    return row;
  }

  private static int jobsSoFar(TestCluster cluster) {
    return cluster.context().sc().dagScheduler().numTotalJobs();
  }

  /** Those that the driver lists for this executor. */
  private static long storedBlocks() {
    var manager = SparkEnv.get().blockManager();
    return ScalaBridge.toList(ScalaBridge.call(manager, "getMigratableRDDBlocks")).size();
  }

  @Test
  void anExcludedExecutorIsNotCountedOn() {
    try (TestCluster cluster =
        TestCluster.hosts(2, 1)
            .with("spark.excludeOnFailure.enabled", "true")
            .with("spark.excludeOnFailure.application.maxFailedTasksPerExecutor", "1")) {
      XcclJob<Object> job = SparkXccl.over(cluster.context().emptyRDD());
      job.ranks(2).run((comm, rows) -> 0);
      cluster.numbers(2, 2).foreach(row -> assertThat(SparkEnv.get().executorId()).isEqualTo("1"));
      assertThat(job.run((comm, rows) -> SparkEnv.get().executorId())).containsExactly("1");
      assertThatThrownBy(
              () -> job.ranks(2).startTimeout(Duration.ofSeconds(1)).run((comm, rows) -> 0))
          .hasMessageContaining("Spark has excluded, after failed tasks: executor 0")
          .hasMessageNotContaining("Other jobs");
    }
  }

  /** No share of three cores keeps Spark from putting three tasks in one executor. */
  @Test
  @SuppressWarnings("try") // the other job only has to run
  void ranksPerExecutorHoldsWhereOnlySomeExecutorsAreBusy(@TempDir Path folder) {
    try (TestCluster cluster = TestCluster.at("local-cluster[2,3,1024]")) {
      XcclJob<Object> job = SparkXccl.over(cluster.context().emptyRDD()).ranksPerExecutor(2);
      assertThat(job.run((comm, rows) -> 0)).hasSize(4);
      try (OtherJob other = new OtherJob(cluster, 3, folder)) {
        assertThat(job.run((comm, rows) -> 0)).hasSize(3);
        assertThatThrownBy(
                () -> job.ranks(4).startTimeout(Duration.ofSeconds(1)).run((comm, rows) -> 0))
            .hasMessageContaining("(nightly report) has 3 tasks");
      }
    }
  }
}
