package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.ReduceOp.SUM;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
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

/** Faults injected into the double of NCCL. Each must end every rank, and leave nothing behind. */
@ExtendWith(Doubles.class)
class FailureTest {
  private static final Duration SHORT = Duration.ofSeconds(1);

  private static ThreadRanks join(UnaryOperator<CommunicatorOptions> change) {
    return ThreadRanks.join(Backend.named("nccl"), Doubles.ranks(2, change));
  }

  /** The barrier is for a rank whose own part ended before the other's failed. */
  private static void expectOnEachRank(
      ThreadRanks ranks, Check.Body body, Class<? extends XcclException> type, String text) {
    try (ranks) {
      ranks.run(
          comm ->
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
    Doubles.inject("ncclAllReduce 1 " + action);
    expectOnEachRank(
        join(options -> options),
        comm -> allReduce(comm, form),
        XcclException.class,
        "system error: injected failure in ncclAllReduce");
  }

  @Test
  void aLinkThatNcclLosesIsALostPeer() {
    Doubles.inject("ncclAllReduce 1 cut");
    expectOnEachRank(
        join(options -> options),
        comm -> allReduce(comm, Form.WAITED),
        XcclPeerLostException.class,
        "remote error");
  }

  @ParameterizedTest
  @CsvSource({"ncclSend,error", "ncclRecv,async", "ncclGroupEnd,error"})
  void anErrorInAGroupLeavesNoGroupOpen(String function, String action) {
    Doubles.inject(function + " 0 " + action);
    expectOnEachRank(
        join(options -> options),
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

  @ParameterizedTest
  @ValueSource(strings = {"error", "async"})
  void aFailedInitCarriesNcclsText(String action) {
    Doubles.inject("ncclCommInitRankConfig 1 " + action);
    assertThatThrownBy(() -> join(options -> options))
        .hasMessageContainingAll("2 of 2 ranks", "injected failure in ncclCommInitRankConfig");
  }

  @Test
  void aHungInitEndsAtItsDeadline() {
    Doubles.inject("ncclCommInitRankConfig 1 hang");
    assertThatThrownBy(() -> join(options -> options.withStartTimeout(SHORT)))
        .hasMessageContaining("2 of 2 ranks")
        .hasCauseInstanceOf(XcclTimeoutException.class);
  }

  @Test
  void aHungInitNoticesAKilledTask() {
    Doubles.inject("ncclCommInitRankConfig * hang");
    assertThatThrownBy(
            () ->
                join(
                    options -> options.withCancellation(() -> Doubles.live().containsKey("comms"))))
        .hasCauseInstanceOf(XcclAbortedException.class);
  }

  @Test
  void aFailureToMakeAnIdCarriesNcclsText() {
    Doubles.inject("ncclGetUniqueId * error");
    assertThatThrownBy(() -> Backend.named("nccl").uniqueId(ThreadRanks.loopback()))
        .isInstanceOf(XcclException.class)
        .hasMessageContaining("injected failure in ncclGetUniqueId");
  }

  @Test
  void anAbortThatFailsStillFreesTheMemory() {
    Doubles.inject("ncclAllReduce 0 async", "ncclCommAbort * error");
    expectOnEachRank(
        join(options -> options), Sums::ofArrays, XcclException.class, "in ncclAllReduce");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ncclCommAbort", "ncclCommDestroy"})
  void closeReturnsAlthoughNcclNeverDoes(String function) {
    Doubles.inject(function + " * hang");
    ThreadRanks.run(
        Backend.named("nccl"),
        List.of(ThreadRanks.loopback()),
        comm -> {
          if (function.equals("ncclCommAbort")) {
            comm.abort();
          }
        });
    assertThat(Doubles.live()).containsEntry("comms", 1);
    Doubles.acceptLeaks();
  }
}
