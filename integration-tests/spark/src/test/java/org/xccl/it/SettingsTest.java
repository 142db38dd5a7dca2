package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclJob;

final class SettingsTest {
  @RegisterExtension
  static final TestCluster CLUSTER = TestCluster.local(3).with("spark.xccl.ranks", "2");

  private static XcclJob<Long> jobWith(String key, String value) {
    SparkSession session = CLUSTER.session().newSession();
    session.conf().set(key, value);
    return SparkXccl.over(session.range(4));
  }

  @Test
  void aSetterOverridesTheSessionWhichOverridesTheApplication() {
    assertThat(SparkXccl.over(CLUSTER.numbers(4, 1)).run(Ranks::total)).hasSize(2);
    assertThat(jobWith("spark.xccl.ranks", "3").run(Ranks::total)).hasSize(3);
    assertThat(jobWith("spark.xccl.ranks", "3").ranks(1).run(Ranks::total)).hasSize(1);
  }

  @Test
  void anUnknownKeySuggestsTheNearest() {
    assertThatThrownBy(() -> jobWith("spark.xccl.timeOut", "1s"))
        .hasMessage("There is no setting spark.xccl.timeOut. Did you mean spark.xccl.timeout?");
  }

  @ParameterizedTest
  @org.junit.jupiter.params.provider.CsvSource({
    "ranks, 0, whole number",
    "timeout, soon, 50s",
    "startTimeout, 0s, positive",
    "ports, 9-1, range",
    "sharedMemory, yes, true or false",
    "backend, ncll, Did you mean nccl"
  })
  void aMalformedValueSaysWhatIsRight(String name, String value, String advice) {
    assertThatThrownBy(() -> jobWith("spark.xccl." + name, value))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("spark.xccl." + name, value, advice);
  }

  @ParameterizedTest
  @ValueSource(strings = {"90", "90s", "1500ms", "2min", "1h"})
  void durationsAreSpelledAsInSpark(String value) {
    assertThat(jobWith("spark.xccl.timeout", value).run(Ranks::total)).containsOnly(6L);
  }

  @Test
  void badArgumentsAreRefusedOnTheDriver() {
    XcclJob<Integer> job = SparkXccl.over(CLUSTER.numbers(4, 1));
    List<Runnable> calls =
        List.of(
            () -> job.ranks(0),
            () -> job.maxAttempts(0),
            () -> job.timeout(Duration.ZERO),
            () -> job.backend(null),
            () -> job.run(null),
            () -> job.aggregate(-1, (sums, row) -> {}),
            () -> SparkXccl.allGather(null),
            () -> SparkXccl.allReduce(CLUSTER.context().emptyRDD(), null));
    calls.forEach(
        call -> assertThatThrownBy(call::run).isInstanceOf(IllegalArgumentException.class));
  }
}
