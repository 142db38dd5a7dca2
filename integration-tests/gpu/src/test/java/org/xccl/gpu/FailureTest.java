package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.ReduceOp.SUM;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.CommunicatorOptions;
import org.xccl.XcclAbortedException;
import org.xccl.XcclBuffer;
import org.xccl.XcclException;
import org.xccl.XcclPeerLostException;
import org.xccl.XcclStream;
import org.xccl.XcclTimeoutException;
import org.xccl.contract.Check;
import org.xccl.contract.ThreadRanks;

/** Faults injected into NCCL's calls. Each must end every rank, and leave nothing behind. */
@ExtendWith(Doubles.class)
@Tag(Doubles.EACH_NCCL)
class FailureTest {
  private static final Duration SHORT = Duration.ofSeconds(1);

  private static ThreadRanks join(UnaryOperator<CommunicatorOptions> change) {
    return ThreadRanks.join(Backend.named("nccl"), Doubles.ranks(2, change));
  }

  /** Joins, and has NCCL connect the ranks before the faults begin. */
  private static ThreadRanks connectedWith(String... faults) {
    ThreadRanks ranks = join(options -> options);
    ranks.run(comm -> {
      Sums.ofArrays(comm);
      allReduce(comm, Form.HOST);
      comm.allToAll(Sums.input(comm), Sums.input(comm));
    });
    Doubles.inject(faults);
    return ranks;
  }

  /** The barrier is for a rank whose own part ended before the other's failed. */
  private static void expectOnEachRank(
      ThreadRanks ranks, Check.Body body, Class<? extends XcclException> type, String text) {
    try (ranks) {
      ranks.run(comm ->
          assertThatThrownBy(
                  () -> {
                    body.run(comm);
                    comm.barrier();
                  })
              .isInstanceOf(type)
              .hasMessageContaining(text));
    }
  }

  private static void allReduce(Communicator comm, Form form) {
    XcclBuffer buffer = form == Form.HOST ? XcclBuffer.of(new float[3 << 20]) : Sums.input(comm);
    if (form == Form.QUEUED) {
      XcclStream stream = comm.newStream();
      comm.allReduce(buffer, buffer, SUM, stream);
      stream.synchronize();
    } else {
      comm.allReduce(buffer, buffer, SUM);
    }
  }

  @AfterEach
  void theNextCommunicatorWorks() {
    Checkout.built("doubles");
    Doubles.inject();
    new Sums().accept("nccl");
  }

  @ParameterizedTest
  @CsvSource({
    "error,QUEUED",
    "error,WAITED",
    "error,HOST",
    "async,QUEUED",
    "async,WAITED",
    "async,HOST"
  })
  void anErrorReachesEveryRankWithNcclsText(String action, Form form) {
    expectOnEachRank(
        connectedWith("ncclAllReduce 1 " + action),
        comm -> allReduce(comm, form),
        XcclException.class,
        "unhandled system error (run with NCCL_DEBUG=INFO for details): injected failure in"
            + " ncclAllReduce");
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut", "remote"})
  void aLinkThatNcclLosesIsALostPeer(String action) {
    expectOnEachRank(
        connectedWith("ncclAllReduce 1 " + action),
        comm -> allReduce(comm, Form.WAITED),
        XcclPeerLostException.class,
        "remote process exited");
  }

  @ParameterizedTest
  @CsvSource({"ncclSend,error", "ncclRecv,async"})
  void anErrorInAGroupLeavesNoGroupOpen(String function, String action) {
    expectOnEachRank(
        connectedWith(function + " 0 " + action),
        comm -> comm.allToAll(Sums.input(comm), Sums.input(comm)),
        XcclException.class,
        "injected failure in " + function);
  }

  @ParameterizedTest
  @EnumSource(Form.class)
  void aHungCollectiveEndsAtItsDeadline(Form form) {
    Doubles.inject("ncclAllReduce 0 hang");
    expectOnEachRank(
        join(options -> options.withTimeout(SHORT)),
        comm -> allReduce(comm, form),
        XcclTimeoutException.class,
        "allReduce(");
  }

  @Test
  void aHungCollectiveNoticesAKilledTask() {
    Doubles.inject("ncclAllReduce * hang");
    AtomicBoolean killed = new AtomicBoolean();
    expectOnEachRank(
        join(options -> options.withCancellation(killed::get)),
        comm -> {
          XcclBuffer buffer = Sums.input(comm);
          XcclStream stream = comm.newStream();
          comm.allReduce(buffer, buffer, SUM, stream);
          comm.barrier();
          killed.set(true);
          stream.synchronize();
        },
        XcclAbortedException.class,
        "was killed");
  }

  /** The user's thread may be waiting in another library, which only an abort can release. */
  @Test
  void aStreamIsReleasedWhileNoCallOfOursIsWaiting() {
    Doubles.inject("ncclAllReduce 1 async");
    expectOnEachRank(
        join(options -> options),
        comm -> {
          XcclBuffer buffer = Sums.input(comm);
          XcclStream stream = comm.newStream();
          comm.allReduce(buffer, buffer, SUM, stream);
          ForeignLibrary.call("cuStreamSynchronize", stream.handle());
          stream.synchronize();
        },
        XcclException.class,
        "injected failure");
  }

  /** Another library fills the stream, so our call blocks inside CUDA, on the caller's thread. */
  private static void callBehindAFullQueue(Communicator comm, Runnable whenFull) {
    XcclBuffer buffer = Sums.input(comm);
    XcclStream stream = XcclStream.ofHandle(comm.newStream().handle());
    comm.allReduce(buffer, buffer, SUM);
    comm.barrier();
    Doubles.inject("ncclAllReduce * hang");
    comm.allReduce(buffer, buffer, SUM, stream);
    for (int item = 0; item < 1020; item++) {
      ForeignLibrary.call("cuMemsetD8Async", buffer.address(), 0, 1L, stream.handle());
    }
    whenFull.run();
    for (int call = 0; call < 10; call++) {
      comm.allReduce(buffer, buffer, SUM, stream);
    }
    throw new AssertionError("The stream took more than it can hold.");
  }

  @Test
  void aCallThatBlocksInCudaEndsAtItsDeadline() {
    expectOnEachRank(
        join(options -> options.withTimeout(Duration.ofSeconds(3))),
        comm -> callBehindAFullQueue(comm, () -> {}),
        XcclTimeoutException.class,
        "waited 3 s");
  }

  @Test
  void aCallThatBlocksInCudaNoticesAnInterrupt() {
    CyclicBarrier bothFull = new CyclicBarrier(2);
    expectOnEachRank(
        join(options -> options),
        comm ->
            callBehindAFullQueue(
                comm,
                () -> {
                  assertThatCode(bothFull::await).doesNotThrowAnyException();
                  Thread.currentThread().interrupt();
                }),
        XcclAbortedException.class,
        "was interrupted");
  }

  @Test
  void aRankRunsOnlySoFarAheadOfItsPeer() {
    AtomicInteger queued = new AtomicInteger();
    try (ThreadRanks ranks = join(options -> options.withTimeout(Duration.ofSeconds(3)))) {
      ranks.run(Sums::ofArrays);
      ranks.run(comm -> {
        if (comm.rank() == 0) {
          XcclBuffer buffer = Sums.input(comm);
          XcclStream stream = comm.newStream();
          assertThatThrownBy(
                  () -> {
                    for (; queued.get() < 5000; queued.incrementAndGet()) {
                      comm.allReduce(buffer, buffer, SUM, stream);
                    }
                  })
              .isInstanceOf(XcclTimeoutException.class);
        }
      });
    }
    assertThat(queued.get()).isBetween(128, 160);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ncclGetUniqueId", "ncclCommInitRankConfig", "ncclCommSplit"})
  void aFailedJoinCarriesNcclsText(String function) {
    Doubles.inject(function + " * error");
    assertThatThrownBy(() -> join(options -> options))
        .hasMessageContainingAll("2 of 2 ranks", "injected failure in " + function);
  }

  @Test
  void anIdThatNcclNeverMakesEndsTheJoinAtItsDeadline() {
    Doubles.inject("ncclGetUniqueId * hang");
    assertThatThrownBy(() ->
            ThreadRanks.join(
                Backend.named("nccl"),
                Doubles.ranks(1, options -> options.withStartTimeout(SHORT))))
        .hasCauseInstanceOf(XcclTimeoutException.class);
  }

  @Test
  void aLinkThatNcclLosesInTheJoinIsALostPeer() {
    Doubles.inject("ncclCommInitRankConfig * remote");
    assertThatThrownBy(() -> join(options -> options))
        .hasCauseInstanceOf(XcclPeerLostException.class);
  }

  @Test
  void aWarningFromBeforeTheCallIsNotGivenAsItsCause() {
    try (ThreadRanks ranks = ThreadRanks.join(Backend.named("nccl"), Doubles.ranks(1))) {
      ranks.run(comm -> {
        ForeignLibrary.makeNcclWarn();
        Sums.ofArrays(comm);
        Doubles.inject("ncclAllReduce 0 mute");
        assertThatThrownBy(() -> Sums.ofArrays(comm))
            .hasMessageContainingAll("no new warning", "may be unrelated: ncclGroupEnd");
      });
    }
  }

  @Test
  void anAbortThatFailsStillFreesTheMemory() {
    Doubles.inject("ncclAllReduce 0 async", "ncclCommAbort * error");
    expectOnEachRank(
        join(options -> options), Sums::ofArrays, XcclException.class, "in ncclAllReduce");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void closeReturnsAndFreesOurMemoryAlthoughNcclNeverDoes(boolean aborts) {
    Doubles.inject("ncclCommAbort * hang");
    ThreadRanks.run(
        Backend.named("nccl"),
        List.of(ThreadRanks.loopback()),
        comm -> {
          Sums.input(comm);
          if (aborts) {
            comm.abort();
          }
        });
    Doubles.await(() -> !Doubles.live().containsKey("pinned"));
    assertThat(Doubles.live()).containsEntry("comms", 1).doesNotContainKeys("memory", "pinned");
    Doubles.acceptLeaks();
  }
}
