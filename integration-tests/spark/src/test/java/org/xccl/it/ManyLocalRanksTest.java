package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.job.SparkXccl;

/** Local mode on a large machine, where every rank is a thread of one JVM. */
@Tag("slow")
final class ManyLocalRanksTest {
  private static final int RANKS = 256;

  @RegisterExtension
  static final TestCluster CLUSTER = TestCluster.local(RANKS).with("spark.xccl.keepAlive", "0");

  @Test
  void everySlotReducesAnArrayAndAnAllocatedBuffer() {
    assertThat(
            SparkXccl.over(CLUSTER.numbers(1000, RANKS))
                .run((comm, rows) -> {
                  XcclBuffer buffer = comm.allocate(ElementType.INT64, 4096);
                  ByteBuffer view = buffer.asByteBuffer();
                  view.putLong(0, Ranks.total(comm, rows));
                  comm.allReduce(buffer, buffer, ReduceOp.SUM);
                  return view.getLong(0);
                }))
        .hasSize(RANKS)
        .containsOnly(RANKS * 499_500L);
  }
}
