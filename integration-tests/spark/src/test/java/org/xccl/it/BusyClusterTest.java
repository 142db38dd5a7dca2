package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclJob;
import org.xccl.job.XcclJobException;

/** Jobs beside others' tasks, on both launchers and under both of Spark's scheduling modes. */
@ParameterizedClass
@CsvSource({"false, FIFO", "true, FAIR"})
@SuppressWarnings("try") // other jobs only have to run
final class BusyClusterTest {
  private final TestCluster cluster;
  private final XcclJob<Integer> job;
  @TempDir Path folder;

  BusyClusterTest(String dynamic, String mode) {
    cluster =
        TestCluster.at("local[4]")
            .with("spark.dynamicAllocation.enabled", dynamic)
            .with("spark.dynamicAllocation.testing", dynamic)
            .with("spark.scheduler.mode", mode);
    job = SparkXccl.over(cluster.numbers(100, 8).cache());
    assertThat(job.run(Ranks::total)).hasSize(4);
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void aJobStartsBesideALongTaskAndSaysSo() {
    try (OtherJob other = new OtherJob(cluster, 1, folder);
        Log log = new Log("org.xccl.job.Launch")) {
      JavaRDD<Integer> output =
          job.startTimeout(Duration.ofSeconds(4)).mapPartitions((comm, rows) -> rows.iterator());
      assertThat(output.getNumPartitions()).isEqualTo(3);
      assertThat(output.collect()).hasSize(100).doesNotHaveDuplicates();
      assertThat(log.text()).contains("3 ranks", "short of 4 ranks");
    }
  }

  @Test
  void aFloorOrAFixedCountWaitsAndNamesWhatHoldsTheSlots() {
    CompletableFuture<List<Long>> patient;
    try (OtherJob other = new OtherJob(cluster, 2, folder)) {
      XcclJob<Integer> hasty = job.startTimeout(Duration.ofMillis(500));
      for (XcclJob<Integer> large : List.of(hasty.ranks(3), hasty.minRanks(3))) {
        assertThatThrownBy(() -> large.run(Ranks::total))
            .hasMessageContaining("3 free task slots at once")
            .hasMessageContaining("room for 4 ranks")
            .hasMessageContaining("Spark job " + other.id() + " (nightly report) has 2 tasks");
      }
      patient = Ranks.inBackground(() -> job.minRanks(3).run(Ranks::total));
    }
    assertThat(patient.join()).hasSizeBetween(3, 4).containsOnly(4950L);
    assertThatThrownBy(() -> job.minRanks(5).run(Ranks::total))
        .hasMessageContaining("needs at least 5 ranks");
  }

  @Test
  void aJobStartsUnderAStreamOfOthers() {
    AtomicBoolean done = new AtomicBoolean();
    Supplier<Boolean> loop =
        () -> {
          while (!done.get()) {
            cluster.numbers(3, 3).foreach(n -> Ranks.pause(30 + 20L * n));
          }
          return true;
        };
    List<CompletableFuture<Boolean>> loops =
        Stream.generate(() -> Ranks.inBackground(loop)).limit(4).toList();
    try {
      Ranks.await(() -> cluster.context().statusTracker().getActiveJobIds().length == 4);
      assertThat(job.run(Ranks::total)).containsOnly(4950L);
    } finally {
      done.set(true);
      loops.forEach(CompletableFuture::join);
    }
  }

  @Test
  void jobsThatEachNeedMostSlotsTakeTurns() {
    List<CompletableFuture<List<Long>>> jobs =
        Stream.generate(() -> Ranks.inBackground(() -> job.ranks(3).run(Ranks::total)))
            .limit(8)
            .toList();
    assertThat(jobs)
        .allSatisfy(each -> assertThat(each.join()).containsExactly(4950L, 4950L, 4950L));
  }

  @Test
  void aCancelReachesJobsThatWaitForSlotsOrBehindEachOther() {
    try (OtherJob other = new OtherJob(cluster, 4, folder)) {
      List<CompletableFuture<Throwable>> waiting = new ArrayList<>();
      for (int i = 1; i <= 2; i++) {
        waiting.add(
            Ranks.inBackground(() -> {
              cluster.context().setJobGroup("doomed", "to be cancelled");
              return catchThrowable(() -> job.run(Ranks::total));
            }));
        int submitted = i;
        Ranks.await(() ->
            cluster.context().statusTracker().getJobIdsForGroup("doomed").length == submitted);
      }
      cluster.context().cancelJobGroup("doomed");
      assertThat(waiting)
          .allSatisfy(each -> assertThat(each.join()).hasMessageContaining("cancelled"));
    }
  }

  @Test
  void aCancelReachesAJobThatIsHeldBackBesideFreeSlots() {
    CompletableFuture<List<Long>> first;
    try (OtherJob other = new OtherJob(cluster, 1, folder)) {
      first = Ranks.inBackground(() -> job.ranks(4).run(Ranks::total));
      Ranks.await(() -> cluster.context().statusTracker().getActiveJobIds().length == 2);
      cluster
          .context()
          .sc()
          .addSparkListener(
              new SparkListener() {
                @Override
                public void onJobStart(SparkListenerJobStart start) {
                  cluster.context().cancelJobGroup("doomed");
                }
              });
      cluster.context().setJobGroup("doomed", "to be cancelled");
      assertThatThrownBy(() -> job.run(Ranks::total))
          .hasMessageContaining("cancelled while it waited");
    }
    assertThat(first.join()).hasSize(4);
  }

  @Test
  void aJobThatCannotStartLetsAnEarlierOneStoreItsInput() {
    try (OtherJob other = new OtherJob(cluster, 1, folder)) {
      String storing = folder.resolve("storing").toString();
      JavaRDD<Integer> twoStages =
          cluster
              .numbers(1, 1)
              .map(n -> {
                Ranks.mark(storing);
                Ranks.pause(1000);
                return n;
              })
              .repartition(2);
      CompletableFuture<List<Long>> first =
          Ranks.inBackground(() -> SparkXccl.over(twoStages).run(Ranks::total));
      Ranks.await(() -> Files.exists(Path.of(storing)));
      assertThatThrownBy(() -> job.ranks(4).startTimeout(Duration.ofMillis(500)).run(Ranks::total))
          .hasMessageContaining("of which it could get");
      assertThat(first.join()).containsOnly(0L);
    }
  }

  @Test
  void stoppingSparkEndsJobsThatWait() {
    new OtherJob(cluster, 1, folder);
    List<CompletableFuture<Throwable>> waiting =
        Stream.generate(() ->
                Ranks.inBackground(() -> catchThrowable(() -> job.ranks(4).run(Ranks::total))))
            .limit(3)
            .toList();
    Ranks.await(() -> cluster.context().statusTracker().getActiveJobIds().length == 4);
    cluster.close();
    assertThat(waiting)
        .allSatisfy(each -> assertThat(each.join()).isInstanceOf(XcclJobException.class));
  }
}
