package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclJob;

/** Executors keep a communicator from one job to the next, and nothing else. */
final class ReuseTest {
  @RegisterExtension static final TestCluster CLUSTER = TestCluster.executors(2, 1);

  private static JavaRDD<Integer> cached;

  @BeforeAll
  static void cache() {
    cached = CLUSTER.numbers(100, 2).cache();
  }

  private static long identify(XcclJob<?> job) {
    return job.runForRoot((comm, rows) -> Collections.max(Ranks.networkThreads()));
  }

  private static void awaitNoneKept() {
    Ranks.awaitNoneKept(CLUSTER.numbers(2, 2));
  }

  @Test
  void theNextJobHasTheSameOneWithItsOwnSettings() {
    long first = identify(SparkXccl.over(cached).timeout(Duration.ofMillis(500)));
    List<Long> totals =
        SparkXccl.over(cached)
            .run((comm, rows) -> {
              Ranks.pause(1000L * comm.rank());
              return Ranks.total(comm, rows);
            });
    assertThat(totals).containsOnly(4950L);
    assertThat(identify(SparkXccl.over(cached))).isEqualTo(first);
  }

  @Test
  void aFunctionMayCloseItsLease() {
    long first = identify(SparkXccl.over(cached));
    SparkXccl.over(cached)
        .run((comm, rows) -> {
          try (comm) {
            return Ranks.total(comm, rows);
          }
        });
    assertThat(identify(SparkXccl.over(cached))).isEqualTo(first);
  }

  @Test
  void aRankMayWorkPastTheTimeoutAfterItsLastCall() {
    assertThat(
            SparkXccl.over(cached)
                .timeout(Duration.ofMillis(200))
                .run((comm, rows) -> {
                  Ranks.pause(1500L * comm.rank());
                  return comm.rank();
                }))
        .containsExactly(0, 1);
  }

  @Test
  void oneThatFailedIsNotReused() {
    long first = identify(SparkXccl.over(cached));
    assertThatThrownBy(() -> SparkXccl.over(cached).run((comm, rows) -> 1 / comm.rank()))
        .hasCauseInstanceOf(ArithmeticException.class);
    assertThat(identify(SparkXccl.over(cached))).isNotEqualTo(first);
  }

  @Test
  void ranksFollowTheRowsWhicheverOrderWasKept() {
    for (int job = 0; job < 8; job++) {
      assertThat(SparkXccl.over(CLUSTER.numbers(2, 2)).run((comm, rows) -> rows.iterator().next()))
          .containsExactly(0, 1);
    }
  }

  @Test
  void itIsReleasedOnRequest() {
    identify(SparkXccl.over(cached, sessionKeeping("1h")));
    SparkXccl.releaseCommunicators(CLUSTER.context().sc());
    awaitNoneKept();
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "300ms"})
  void itIsReleasedWhenIdle(String keepAlive) {
    long first = identify(SparkXccl.over(cached, sessionKeeping(keepAlive)));
    awaitNoneKept();
    assertThat(identify(SparkXccl.over(cached))).isNotEqualTo(first);
  }

  private static SparkSession sessionKeeping(String keepAlive) {
    SparkSession session = CLUSTER.session().newSession();
    session.conf().set("spark.xccl.keepAlive", keepAlive);
    return session;
  }
}
