package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.job.Preflight;
import org.xccl.job.PreflightReport;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.job.shim.Scheduler;

/** Up to three executors of two cores, which Spark starts on demand and speculates on eagerly. */
@Tag("slow")
final class DynamicAllocationTest {
  @Test
  void theClusterGrowsForAJobAndShrinksAfterIt() {
    try (TestCluster cluster =
        TestCluster.hosts(3, 2)
            .withDynamicAllocation()
            .with("spark.dynamicAllocation.maxExecutors", "2")
            .with("spark.dynamicAllocation.executorAllocationRatio", "0.3")
            .with("spark.dynamicAllocation.executorIdleTimeout", "3s")) {
      SparkContext context = cluster.context().sc();
      assertThat(Scheduler.executors(context)).isEmpty();
      XcclJob<Integer> job = SparkXccl.over(cluster.numbers(100, 6));
      assertThat(job.run(Ranks::total)).containsExactly(4950L, 4950L, 4950L, 4950L);
      assertThat(SparkXccl.over(cluster.numbers(100, 3)).run(Ranks::total)).hasSize(3);
      assertThat(
              job.ranksPerExecutor(1)
                  .run((comm, rows) -> List.of(Ranks.pid(), XcclContext.get().cores())))
          .hasSize(2)
          .doesNotHaveDuplicates()
          .allMatch(rank -> rank.get(1).equals(2));
      JavaRDD<Long> writers = cluster.numbers(1, 1).map(row -> Ranks.pid());
      for (int round = 0; round < 8; round++) {
        assertThat(
                SparkXccl.over(writers).run((comm, rows) -> rows.iterator().next() == Ranks.pid()))
            .as("The only rank is beside its rows")
            .containsExactly(true);
      }
      assertThatThrownBy(() -> job.ranks(5).run(Ranks::total))
          .hasMessageContaining("2 executors hold 4, and it may not grow");
      PreflightReport report = Preflight.check(context);
      assertThat(report.executors()).hasSize(2);
      assertThat(report.toString()).endsWith("The cluster is ready.");
      Ranks.await(() -> Scheduler.executors(context).isEmpty());
    }
  }

  @Test
  void copiesOfATaskNeverRunTheFunction(@TempDir Path folder) throws IOException {
    try (TestCluster cluster =
        TestCluster.hosts(2, 2)
            .withDynamicAllocation()
            .with("spark.dynamicAllocation.minExecutors", "2")
            .with("spark.speculation", "true")
            .with("spark.speculation.task.duration.threshold", "100ms")) {
      String calls = folder.resolve("call-").toString();
      String copied = folder.resolve("copied").toString();
      XcclJob<Integer> job = SparkXccl.over(cluster.context().<Integer>emptyRDD()).ranks(2);
      cluster
          .context()
          .sc()
          .addSparkListener(
              new SparkListener() {
                @Override
                public void onTaskStart(SparkListenerTaskStart start) {
                  if (start.taskInfo().speculative()) {
                    Ranks.mark(copied);
                  }
                }
              });
      assertThat(
              job.run((comm, rows) -> {
                Ranks.mark(calls + UUID.randomUUID());
                Ranks.await(() -> Files.exists(Path.of(copied)));
                Ranks.pause(1000);
                return comm.rank();
              }))
          .containsExactly(0, 1);
      assertThatThrownBy(() ->
              job.ranks(1)
                  .run((comm, rows) -> {
                    Ranks.mark(calls + UUID.randomUUID());
                    throw new IllegalStateException("Spark would retry this");
                  }))
          .hasMessageContaining("Spark would retry this");
      // With one rank, no peer reports the loss.
      assertThatThrownBy(() ->
              job.ranks(1)
                  .run((comm, rows) -> {
                    Ranks.mark(calls + UUID.randomUUID());
                    Ranks.signal("KILL", Ranks.pid());
                    return 0;
                  }))
          .hasMessageContaining("Lost rank 0");
      assertThat(job.run((comm, rows) -> comm.size())).containsExactly(2, 2);
      try (Stream<Path> files = Files.list(folder)) {
        assertThat(files.filter(file -> file.toString().startsWith(calls))).hasSize(4);
      }
    }
  }
}
