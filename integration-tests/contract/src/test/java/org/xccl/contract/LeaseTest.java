package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.ReusableCommunicator;
import org.xccl.UniqueId;
import org.xccl.XcclBuffer;
import org.xccl.XcclMismatchException;
import org.xccl.XcclStream;

/** A reusable communicator, without Spark. */
class LeaseTest {
  /** Gives each of two ranks to the body, on a thread of its own. */
  private static void onTwoRanks(Consumer<ReusableCommunicator> body) {
    UniqueId id = Layout.CPU.uniqueId(Layout.LOOPBACK);
    Stream.of(0, 1)
        .map(rank ->
            CompletableFuture.runAsync(
                () -> {
                  try (ReusableCommunicator kept =
                      Layout.CPU.initReusable(2, id, rank, Layout.LOOPBACK)) {
                    body.accept(kept);
                  }
                },
                task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }

  @Test
  void nothingOfOneLeaseWorksInTheNext() {
    onTwoRanks(kept -> {
      List<String> heard = new ArrayList<>();
      Communicator first =
          kept.lend(
              Layout.LOOPBACK.withListener(
                  (method, bytes, start, nanos, waiting) -> heard.add(method + " " + bytes)));
      XcclBuffer buffer = first.allocate(ElementType.INT32, 1 << 16);
      XcclStream stream = first.newStream();
      first.allReduce(buffer, buffer, ReduceOp.SUM, stream);
      kept.takeBack();

      Communicator second = kept.lend(Layout.LOOPBACK);
      assertThatThrownBy(first::barrier).hasMessageContaining("closed");
      assertThatThrownBy(buffer::address).hasMessageContaining("closed");
      assertThatThrownBy(() -> second.broadcast(XcclBuffer.of(new int[1]), 0, stream))
          .hasMessageContaining("closed");
      first.abort();
      first.close();
      long[] ranks = {1};
      second.allReduce(ranks, ReduceOp.SUM);
      assertThat(ranks).containsExactly(2);
      kept.takeBack();
      assertThat(heard).containsExactly("start 0", "allReduce 262144", "finish 0");
    });
  }

  @Test
  void aRankThatFinishesEarlyEndsIt() {
    onTwoRanks(kept -> {
      kept.lend(Layout.LOOPBACK).barrier();
      kept.takeBack();
      Communicator comm = kept.lend(Layout.LOOPBACK);
      assertThatThrownBy(kept.rank() == 0 ? kept::takeBack : comm::barrier)
          .isInstanceOf(XcclMismatchException.class)
          .hasMessage("Ranks disagree on call 1: rank 0 finished, rank 1 called barrier().");
      assertThat(kept.isClean()).isFalse();
    });
  }
}
