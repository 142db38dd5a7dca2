package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What depends on NCCL's version. */
@ExtendWith(Doubles.class)
class NcclVersionTest {
  private final Deadline deadline = Deadline.after(Duration.ofMinutes(2));

  @Test
  void aVersionThatCanCrashIsRefusedWithTheOldestGoodOne() {
    Map<String, String> old = Map.of("XCCL_NCCL_LIBRARY", Doubles.nccl("refused").toString());
    try (Child rank = new Layout("nccl", 1, false, old).startOurs(0)) {
      assertThatThrownBy(() -> rank.ask("describe", deadline))
          .hasMessageContainingAll("is NCCL 2.22.3", "2.26 is the oldest", "XCCL_NCCL_LIBRARY");
    }
  }

  @Test
  @Tag(Doubles.EACH_NCCL)
  void migInstancesOfOneGpuWorkOrAreRefusedBeforeNcclIsCalled() {
    try (Ranks ranks = Ranks.ours(new Layout("nccl", 2, false, Map.of("XCCL_DOUBLE_MIG", "1")))) {
      if (Doubles.isOldestNccl()) {
        Doubles.inject("ncclCommInitRankConfig * error");
        assertThatThrownBy(() -> ranks.join(deadline))
            .hasMessageContainingAll("rank 0 and rank 1", "0000:d0:00.0", "MIG", "2.30.7");
      } else {
        ranks.join(deadline);
        assertThat(ranks.ask("swap", deadline)).containsExactly("done", "done");
      }
    }
  }

  @Test
  @Tag(Doubles.EACH_NCCL)
  void anUnusedIdCostsNothingOnceItHasExpired() {
    try (Child rank = Layout.oneEach(1).startOurs(0)) {
      rank.ask("id timeout=PT0.1S startTimeout=PT0.1S", deadline);
      Doubles.await(() -> ResourceCounts.of(rank).threads() == 0);
      ResourceCounts before = ResourceCounts.of(rank);
      for (int id = 0; id < 5; id++) {
        rank.ask("id timeout=PT0.1S startTimeout=PT0.1S", deadline);
      }
      Doubles.await(() -> ResourceCounts.of(rank).equals(before));
      assertThat(ResourceCounts.of(rank)).isEqualTo(new ResourceCounts(0, before.sockets()));
    }
  }
}
