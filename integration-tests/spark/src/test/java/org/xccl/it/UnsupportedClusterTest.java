package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.xccl.job.SparkXccl;

final class UnsupportedClusterTest {
  @Test
  void dynamicAllocationIsRefused() {
    try (TestCluster cluster =
        TestCluster.executors(1, 1)
            .with("spark.dynamicAllocation.enabled", "true")
            .with("spark.dynamicAllocation.shuffleTracking.enabled", "true")) {
      assertThatThrownBy(() -> SparkXccl.over(cluster.numbers(4, 2)).run(Ranks::total))
          .hasMessageContaining("spark.dynamicAllocation.enabled=false");
    }
  }
}
