package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.job.XcclJobException;

/** Executors are killed and stopped for real. The cluster replaces one that dies. */
@Tag("slow")
final class LostExecutorTest {
  @RegisterExtension static final TestCluster CLUSTER = TestCluster.executors(2, 1);

  @TempDir Path folder;

  private static XcclJob<Long> job() {
    return SparkXccl.over(CLUSTER.session().range(0, 100, 1, 4).javaRDD()).ranks(2);
  }

  /** Signals the process of rank 1, once both ranks are in their loop. */
  private static Throwable failureAfter(String signal, XcclJob<Long> job, AtomicLong victim) {
    return catchThrowable(() ->
        job.onProgress(
                progress -> {
                  victim.set(progress.step());
                  Ranks.signal(signal, progress.step());
                })
            .run((comm, rows) -> {
              comm.barrier();
              if (comm.rank() == 1) {
                XcclContext.get().report(Ranks.pid(), Map.of());
              }
              return Ranks.reduceForEver(comm);
            }));
  }

  @AfterEach
  void theNextJobWorks() {
    assertThat(job().run(Ranks::total)).containsExactly(4950L, 4950L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void killedInACollective(boolean sharedMemory) {
    CLUSTER.session().conf().set("spark.xccl.sharedMemory", sharedMemory);
    XcclJob<Long> job = SparkXccl.over(CLUSTER.session().range(10)).ranks(2);
    assertThat(job.run((comm, rows) -> comm.transport()))
        .containsOnly(sharedMemory ? "shared memory" : "TCP");
    assertThat(failureAfter("KILL", job, new AtomicLong()))
        .isInstanceOf(XcclJobException.class)
        .message()
        .containsPattern("Lost rank 1" + MisuseTest.PLACE);
  }

  @Test
  void stoppedPastTheDeadline() {
    AtomicLong victim = new AtomicLong();
    Throwable failure = failureAfter("STOP", job().timeout(Duration.ofSeconds(2)), victim);
    Ranks.signal("CONT", victim.get());
    assertThat(failure)
        .message()
        .startsWith("Timed out")
        .containsPattern("rank 1" + MisuseTest.PLACE + ",? does not answer");
  }

  @Test
  void aPauseInsideTheDeadlineIsNoFailure() {
    List<Long> totals =
        job()
            .onProgress(progress -> {
              Ranks.signal("STOP", progress.step());
              Ranks.pause(4000);
              Ranks.signal("CONT", progress.step());
            })
            .run((comm, rows) -> {
              if (comm.rank() == 0) {
                XcclContext.get().report(Ranks.pid(), Map.of());
                Ranks.pause(500);
              }
              return Ranks.total(comm, rows);
            });
    assertThat(totals).containsExactly(4950L, 4950L);
  }

  @Test
  void aTaskThatNeverReachesTheRendezvous() {
    JavaRDD<Integer> cached = CLUSTER.numbers(10, 2).cache();
    long victim = SparkXccl.over(cached).ranks(2).runForRoot((comm, rows) -> Ranks.pid());
    Ranks.signal("STOP", victim);
    XcclJob<Integer> job = SparkXccl.over(cached).ranks(2);
    assertThatThrownBy(() -> job.startTimeout(Duration.ofSeconds(2)).run(Ranks::total))
        .message()
        .containsPattern("Never reached the rendezvous: task \\d" + MisuseTest.PLACE);
    Ranks.signal("CONT", victim);
    assertThat(job.run(Ranks::total)).containsOnly(45L);

    // No function has started, so the loss costs no attempt.
    Ranks.signal("STOP", victim);
    CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS)
        .execute(() -> Ranks.signal("KILL", victim));
    assertThat(job.run(Ranks::total)).containsOnly(45L);
    cached.unpersist();
  }

  @Test
  void aRankRunsOutOfMemory() {
    assertThatThrownBy(() ->
            job()
                .run((comm, rows) -> comm.rank() == 0 ? new long[Integer.MAX_VALUE - 8].length : 0))
        .hasMessageContaining("OutOfMemoryError");
  }

  @Test
  void anotherAttemptGoesOnFromTheCheckpoint() {
    // The shuffle's output dies with the executor too.
    JavaRDD<Integer> shuffled = CLUSTER.numbers(100, 4).repartition(4);
    List<String> ends =
        SparkXccl.over(shuffled)
            .ranks(2)
            .maxAttempts(2)
            .checkpointDir(folder.toString())
            .run((comm, rows) -> {
              XcclContext context = XcclContext.get();
              ByteBuffer state = ByteBuffer.wrap(context.restore().orElse(new byte[16]));
              long first = state.getLong(0);
              for (long step = first; step < 5; step++) {
                if (step == 3 && context.attempt() == 0 && comm.rank() == 0) {
                  Runtime.getRuntime().halt(1);
                }
                long own = Ranks.list(rows).stream().mapToLong(n -> n).sum();
                context.checkpoint(
                    state.putLong(0, step + 1).putLong(8, state.getLong(8) + own).array());
              }
              return "attempt "
                  + context.attempt()
                  + " from "
                  + first
                  + ": "
                  + Ranks.total(comm, List.of(state.getLong(8)));
            });
    assertThat(ends).hasSize(2).containsOnly("attempt 1 from 3: " + 5 * 4950);
  }

  @Test
  void ourOwnWorkRetriesByDefault() {
    String died = folder.resolve("died").toString();
    JavaRDD<Integer> cached = CLUSTER.numbers(100, 4).cache();
    assertThat(cached.count()).isEqualTo(100);
    double[] sum =
        SparkXccl.over(cached)
            .aggregate(
                1,
                (sums, n) -> {
                  if (n == 60 && Ranks.mark(died)) {
                    Runtime.getRuntime().halt(1);
                  }
                  sums[0] += n;
                });
    assertThat(sum).containsExactly(4950);
    assertThat(Path.of(died)).exists();
    cached.unpersist();
  }

  @Test
  void lostOutputIsAnErrorAndNotAGap() {
    JavaRDD<Long> pids = job().mapPartitions((comm, rows) -> List.of(Ranks.pid()).iterator());
    Ranks.signal("KILL", pids.first());
    assertThatThrownBy(pids::count).hasMessageContaining("The output of rank 0 is gone");
  }
}
