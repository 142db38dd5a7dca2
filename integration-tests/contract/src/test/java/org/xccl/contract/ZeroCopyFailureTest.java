package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.UniqueId;
import org.xccl.XcclAbortedException;
import org.xccl.XcclBuffer;
import org.xccl.XcclPeerLostException;

/**
 * Ranks read each other's allocated buffers in place. When a call fails, its caller may change or
 * free the buffer at once. A peer that does not know of the failure yet must not return the changed
 * data as a result.
 */
class ZeroCopyFailureTest {
  private static final int COUNT = 1 << 20;
  private static final int[] ONES = IntStream.generate(() -> 1).limit(COUNT).toArray();

  @ParameterizedTest(name = "it is freed: {0}")
  @ValueSource(booleans = {false, true})
  void aReceiverThatHasNotHeardOfTheFailureRefusesTheBuffer(boolean freed) throws IOException {
    try (TcpProxy proxy = new TcpProxy()) {
      UniqueId id = CPU.uniqueId(proxy.route(LOOPBACK));
      List<Integer> serverPorts = proxy.forwardNewPorts();
      try (ThreadRanks ranks = ThreadRanks.join(CPU, id, Layout.sharedMemory(2).options())) {
        proxy.cut(serverPorts);
        Communicator sender = ranks.communicator(0);
        XcclBuffer buffer = sender.allocate(ElementType.INT32, COUNT);
        BlockedThread sending = BlockedThread.in(() -> sender.send(buffer, 1));
        sender.abort();
        assertThat(sending.thrown().join()).isInstanceOf(XcclAbortedException.class);
        if (freed) {
          buffer.close();
        } else {
          buffer.copyFrom(XcclBuffer.of(ONES));
        }
        assertThatThrownBy(() -> ranks.communicator(1).recv(XcclBuffer.of(new int[COUNT]), 0))
            .isInstanceOf(XcclPeerLostException.class)
            .hasMessageContaining("rank 0");
      }
    }
  }

  @ParameterizedTest(name = "it is freed: {0}")
  @ValueSource(booleans = {false, true})
  void anAbortAtAnyMomentGivesItsCauseOrTheRightResult(boolean freed) {
    SplittableRandom random = new SplittableRandom(DynamicChecks.SEED);
    for (int round = 0; round < 50; round++) {
      boolean reduces = round % 2 == 0;
      Duration delay = Duration.ofMillis(random.nextInt(10, 40));
      try (ThreadRanks ranks = Layout.sharedMemory(3).join()) {
        var aborter =
            Await.failing(() -> {
              Await.pause(delay);
              ranks.communicator(0).abort();
            });
        ranks.run(comm ->
            assertThatThrownBy(() -> callUntilItFails(comm, reduces, freed))
                .isInstanceOf(XcclAbortedException.class));
        assertThat(aborter.join()).isNull();
      }
    }
  }

  private static void callUntilItFails(Communicator comm, boolean reduces, boolean freed) {
    XcclBuffer buffer = comm.allocate(ElementType.INT32, COUNT);
    buffer.copyFrom(XcclBuffer.of(ONES));
    int[] result = new int[COUNT];
    try {
      while (true) {
        if (reduces) {
          comm.allReduce(buffer, buffer, ReduceOp.MIN);
        } else {
          comm.broadcast(buffer, 0);
        }
        XcclBuffer.of(result).copyFrom(buffer);
        assertThat(Arrays.mismatch(result, ONES)).as("the first wrong element").isEqualTo(-1);
      }
    } finally {
      if (freed) {
        buffer.close();
      } else {
        buffer.slice(COUNT - 1, 1).copyFrom(XcclBuffer.of(new int[1]));
      }
    }
  }
}
