package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.Communicator;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.job.XcclJobException;

/** Jobs that share an application with each other, or outlive it. Each test has its own. */
@Tag("slow")
final class BusyDriverTest {
  @Test
  void aStreamOfSmallJobsDoesNotStarveALargeOne() {
    try (TestCluster cluster = TestCluster.local(4)) {
      JavaRDD<Integer> cached = cluster.numbers(100, 4).cache();
      SparkXccl.over(cached).run(Ranks::total);
      AtomicBoolean done = new AtomicBoolean();
      AtomicInteger smallJobs = new AtomicInteger();
      Supplier<Boolean> loop =
          () -> {
            while (!done.get()) {
              SparkXccl.over(cached).ranks(1).run(BusyDriverTest::nap);
              smallJobs.incrementAndGet();
            }
            return true;
          };
      List<CompletableFuture<Boolean>> loops =
          Stream.generate(() -> Ranks.inBackground(loop)).limit(5).toList();
      try {
        Ranks.await(() -> smallJobs.get() > 5);
        assertThat(SparkXccl.over(cached).ranks(4).run(Ranks::total))
            .hasSize(4)
            .containsOnly(4950L);
      } finally {
        done.set(true);
        loops.forEach(CompletableFuture::join);
      }
    }
  }

  private static int nap(Communicator comm, Iterable<Integer> rows) {
    Ranks.pause(50 + new Random().nextInt(100));
    return 0;
  }

  @Test
  void anotherJobsStoringDoesNotUseUpTheStartDeadline(@TempDir Path folder) {
    try (TestCluster cluster = TestCluster.local(2)) {
      JavaRDD<Integer> cached = cluster.numbers(100, 2).cache();
      SparkXccl.over(cached).run(Ranks::total);
      String storing = folder.resolve("storing").toString();
      JavaRDD<Integer> slow =
          cluster
              .numbers(1, 1)
              .map(n -> {
                Ranks.mark(storing);
                Ranks.pause(4000);
                return n;
              });
      CompletableFuture<List<Long>> first =
          Ranks.inBackground(() -> SparkXccl.over(slow).run(Ranks::total));
      Ranks.await(() -> Files.exists(Path.of(storing)));
      assertThat(SparkXccl.over(cached).startTimeout(Duration.ofSeconds(2)).run(Ranks::total))
          .containsOnly(4950L);
      assertThat(first.join()).containsOnly(0L);
    }
  }

  @Test
  void aGroupIsCancelledWhileItsJobWaitsForExecutors() {
    try (TestCluster cluster = TestCluster.at("local-cluster[2,1,1024]")) {
      JavaSparkContext context = cluster.context();
      SparkXccl.over(context.emptyRDD()).run((comm, rows) -> 0);
      context.sc().killExecutor("0"); // and it is not replaced
      Ranks.await(() -> org.xccl.job.shim.Scheduler.executors(context.sc()).size() == 1);
      context
          .sc()
          .addSparkListener(
              new SparkListener() {
                @Override
                public void onJobStart(SparkListenerJobStart job) {
                  context.cancelJobGroup("doomed");
                }
              });
      context.setJobGroup("doomed", "to be cancelled");
      assertThatThrownBy(() -> SparkXccl.over(context.emptyRDD()).ranks(2).run((comm, rows) -> 0))
          .hasMessageContaining("cancelled while it waited for executors");
    }
  }

  @Test
  void stoppingSparkEndsRanksThatRunInTheDriver() {
    try (TestCluster cluster = TestCluster.local(2)) {
      XcclJob<Integer> job =
          SparkXccl.over(cluster.numbers(2, 2)).onProgress(progress -> cluster.close());
      List<Long> before = Ranks.networkThreads();
      assertThatThrownBy(() ->
              job.run((comm, rows) -> {
                XcclContext.get().report(0, Map.of());
                return Ranks.reduceForEver(comm);
              }))
          .isInstanceOf(XcclJobException.class);
      Ranks.await(() -> before.containsAll(Ranks.networkThreads()));
    }
  }

  private static final AtomicLong REPORTED = new AtomicLong();

  @Test
  void aSlowListenerGetsEveryReportAndAppliesBackpressure() {
    int reports = 1_000_000;
    try (TestCluster cluster = TestCluster.local(1)) {
      AtomicLong heard = new AtomicLong();
      SparkXccl.over(cluster.numbers(1, 1))
          .onProgress(progress -> {
            for (long seen = -1; progress.step() == 0 && seen != REPORTED.get(); Ranks.pause(500)) {
              seen = REPORTED.get();
              assertThat(seen).isLessThan(reports / 2);
            }
            assertThat(progress.step()).isEqualTo(heard.getAndIncrement());
          })
          .run((comm, rows) -> {
            for (int step = 0; step < reports; step++) {
              XcclContext.get().report(REPORTED.getAndIncrement(), Map.of("loss", 0.5));
            }
            return 0;
          });
      assertThat(heard).hasValue(reports);
    }
  }
}
