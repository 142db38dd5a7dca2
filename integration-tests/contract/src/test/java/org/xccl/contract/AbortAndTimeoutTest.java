package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclAbortedException;
import org.xccl.XcclBuffer;
import org.xccl.XcclMismatchException;
import org.xccl.XcclTimeoutException;
import org.xccl.XcclUnsupportedException;

/**
 * Ranks that leave, come late or are told to stop. {@link FailureChecks} covers mismatched calls.
 */
@ParameterizedClass(name = "{0}")
@MethodSource("org.xccl.contract.Layout#eachTransport")
class AbortAndTimeoutTest {
  private static final Duration SHORT = Duration.ofMillis(300);

  private final Layout layout;

  AbortAndTimeoutTest(Layout layout) {
    this.layout = layout;
  }

  static Stream<Named<Check.Body>> collectives() {
    return Stream.of(
        Named.of("barrier", Communicator::barrier),
        Named.of("small allReduce", comm -> comm.allReduce(new double[1], ReduceOp.SUM)),
        Named.of("large allReduce", Sums::verify),
        Named.of("broadcast", comm -> comm.broadcast(XcclBuffer.of(new int[1 << 21]), 0)),
        Named.of(
            "allToAll",
            comm -> comm.allToAll(XcclBuffer.of(new int[3]), XcclBuffer.of(new int[3]))));
  }

  @ParameterizedTest
  @MethodSource("collectives")
  void aRankThatClosesWhileOthersWaitIsNamed(Check.Body collective) {
    for (int place = 0; place < 3; place++) {
      int leaver = place;
      try (ThreadRanks ranks = layout.join()) {
        if (leaver != 1) {
          ranks.run(Sums::verify); // also covers links that are already connected
        }
        ranks.run(comm -> {
          if (comm.rank() == leaver) {
            comm.close();
          } else {
            assertThatThrownBy(() -> collective.run(comm))
                .isInstanceOf(XcclMismatchException.class)
                .hasMessageContaining("rank " + leaver + " finished and closed");
          }
        });
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, Sums.COUNT})
  void anUnmatchedSendOrRecvFailsWhenItsPeerCloses(int count) {
    for (boolean sends : new boolean[] {true, false}) {
      layout.run(comm -> {
        if (comm.rank() == 0) {
          XcclBuffer buffer = comm.allocate(ElementType.INT32, count);
          assertThatThrownBy(sends ? () -> comm.send(buffer, 2) : () -> comm.recv(buffer, 2))
              .isInstanceOf(XcclMismatchException.class)
              .hasMessageContainingAll(
                  "rank 2 finished and closed", (sends ? "send(" : "recv(") + count + " x INT32");
        }
      });
    }
  }

  @Test
  void aTimeoutNamesTheLateRankToEveryRank() {
    try (ThreadRanks ranks =
        layout.with(each -> each.withTimeout(SHORT).withLabel("here")).join()) {
      Check.Body timesOut =
          comm ->
              assertThatThrownBy(() -> comm.allReduce(new long[5], ReduceOp.MAX))
                  .isInstanceOf(XcclTimeoutException.class)
                  .hasMessageContainingAll(
                      "waited 300 ms for rank",
                      "allReduce(5 x INT64, MAX)",
                      "Late: rank 1 (here) is yet to make its first collective call.");
      ranks.run(comm -> {
        if (comm.rank() != 1) {
          timesOut.run(comm);
        }
      });
      ranks.run(timesOut);
    }
  }

  @Test
  void abortFromAnotherThreadEndsEveryWait() {
    try (ThreadRanks ranks = layout.join()) {
      var waiters = waitForLastRank(ranks);
      ranks.communicator(0).abort();
      assertAborted(waiters, "Rank 0 aborted");
    }
  }

  @Test
  void closeFromAnotherThreadEndsEveryWait() {
    try (ThreadRanks ranks = layout.join()) {
      var waiters = waitForLastRank(ranks);
      ranks.communicator(0).close();
      assertAborted(waiters, "Another thread closed the communicator of rank 0");
    }
  }

  @Test
  void cancellationEndsEveryWait() {
    AtomicBoolean killed = new AtomicBoolean();
    try (ThreadRanks ranks = layout.with(each -> each.withCancellation(killed::get)).join()) {
      var waiters = waitForLastRank(ranks);
      killed.set(true);
      assertAborted(waiters, "was killed");
    }
  }

  @Test
  void anInterruptEndsEveryWait() {
    try (ThreadRanks ranks = layout.join()) {
      var waiters = waitForLastRank(ranks);
      waiters.get(1).thread().interrupt();
      assertAborted(waiters, "The thread of rank 1 was interrupted");
    }
  }

  @Test
  void aSecondThreadIsRefusedAndDisturbsNothing() {
    try (ThreadRanks ranks = layout.join()) {
      var waiters = waitForLastRank(ranks);
      assertThatThrownBy(ranks.communicator(0)::barrier)
          .isInstanceOf(XcclUnsupportedException.class)
          .hasMessageContaining("Another thread");
      ranks.communicator(2).barrier();
      assertThat(waiters).allSatisfy(waiter -> assertThat(waiter.thrown().join()).isNull());
    }
  }

  @Test
  void aBufferClosedByAnotherThreadOutlivesTheCallThatUsesIt() {
    try (ThreadRanks ranks = layout.join()) {
      int[] sent = IntStream.range(0, Sums.COUNT).toArray();
      XcclBuffer buffer = ranks.communicator(0).allocate(ElementType.INT32, sent.length);
      buffer.copyFrom(XcclBuffer.of(sent));
      BlockedThread sender = BlockedThread.in(() -> ranks.communicator(0).send(buffer, 2));
      buffer.close();
      int[] received = new int[sent.length];
      ranks.communicator(2).recv(XcclBuffer.of(received), 0);
      assertThat(sender.thrown().join()).isNull();
      assertThat(received).isEqualTo(sent);
    }
  }

  /** Ranks 0 and 1, in a barrier that rank 2 has not entered. */
  private static List<BlockedThread> waitForLastRank(ThreadRanks ranks) {
    return Stream.of(0, 1)
        .map(rank -> BlockedThread.in(ranks.communicator(rank)::barrier))
        .toList();
  }

  private static void assertAborted(List<BlockedThread> waiters, String reason) {
    for (var waiter : waiters) {
      assertThat(waiter.thrown().join())
          .isInstanceOf(XcclAbortedException.class)
          .hasMessageContaining(reason);
    }
  }
}
