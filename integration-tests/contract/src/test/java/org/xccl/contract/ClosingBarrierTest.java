package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.CommunicatorOptions;
import org.xccl.ReusableCommunicator;
import org.xccl.UniqueId;
import org.xccl.XcclTimeoutException;

/** The wait at the end of a lease lasts while a rank works, but not while one is silent. */
class ClosingBarrierTest {
  private static final CommunicatorOptions BRIEF = LOOPBACK.withTimeout(Duration.ofMillis(300));

  @Test
  void aRankMayWorkForLongerThanTheTimeoutAfterTheOthersHaveFinished() {
    List<ReusableCommunicator> ranks = lend(CPU.uniqueId(LOOPBACK), 3, 3, LOOPBACK);
    var early = ranks.stream().skip(1).map(ClosingBarrierTest::finish).toList();
    Await.pause(Duration.ofSeconds(6)); // past the shortest timeout and its diagnosis
    assertThat(finish(ranks.get(0)).join()).isNull();
    assertThat(early).allSatisfy(thrown -> assertThat(thrown.join()).isNull());
  }

  @Test
  void aSilentLinkBetweenFinishedRanksEndsIt() throws IOException {
    try (TcpProxy proxy = new TcpProxy()) {
      CommunicatorOptions options = proxy.route(LOOPBACK);
      UniqueId id = CPU.uniqueId(options);
      proxy.forwardNewPorts();
      List<ReusableCommunicator> ranks = join(id, 2, 2, options);
      List<Integer> links = proxy.forwardNewPorts();
      lend(ranks);
      proxy.cut(links);
      for (var thrown : ranks.stream().map(ClosingBarrierTest::finish).toList()) {
        assertThat(thrown.join())
            .isInstanceOf(XcclTimeoutException.class)
            .hasMessageContaining("a link between them is cut");
      }
    }
  }

  @ParameterizedTest(name = "it made the id: {0}")
  @ValueSource(booleans = {false, true})
  void aStoppedRankEndsItAndIsNamed(boolean madeId) throws IOException {
    try (ChildJvm child = new ChildJvm()) {
      UniqueId id = madeId ? child.uniqueId() : CPU.uniqueId(LOOPBACK);
      child.startLease(3, id, 2);
      List<ReusableCommunicator> ranks = lend(id, 3, 2, LOOPBACK);
      assertThat(child.answer()).isEqualTo("shared memory");
      var waits = ranks.stream().map(ClosingBarrierTest::finish).toList();
      Await.pause(Duration.ofSeconds(1)); // it has answered some heartbeats by then
      child.signal("STOP");
      for (var thrown : waits) {
        assertThat(thrown.join())
            .isInstanceOf(XcclTimeoutException.class)
            .hasMessageMatching(".*rank 2 \\(child\\),? does not answer.*");
      }
    }
  }

  @Test
  void everyConnectionHasKeepAlive() throws IOException {
    try (ChildJvm child = new ChildJvm()) {
      UniqueId id = child.uniqueId();
      child.startJoining(2, id, 1, false);
      try (var comm = CPU.initRank(2, id, 0, LOOPBACK)) {
        child.tell("sum 1");
        Sums.verify(comm);
        Await.eventually(() ->
            assertThat(child.resources().timersOfConnections())
                .containsOnly(ProcessResources.KEEP_ALIVE_TIMER));
      }
    }
  }

  /** Joins the first {@code count} ranks. */
  private static List<ReusableCommunicator> join(
      UniqueId id, int size, int count, CommunicatorOptions options) {
    var joining =
        IntStream.range(0, count)
            .mapToObj(rank -> Await.inBackground(() -> CPU.initReusable(size, id, rank, options)))
            .toList();
    return joining.stream().map(CompletableFuture::join).toList();
  }

  private static List<ReusableCommunicator> lend(
      UniqueId id, int size, int count, CommunicatorOptions options) {
    List<ReusableCommunicator> ranks = join(id, size, count, options);
    lend(ranks);
    return ranks;
  }

  private static void lend(List<ReusableCommunicator> ranks) {
    ranks.stream()
        .map(rank -> Await.inBackground(() -> rank.lend(BRIEF)))
        .toList()
        .forEach(CompletableFuture::join);
  }

  /** Ends the lease and closes, and gives what that threw. */
  private static CompletableFuture<Throwable> finish(ReusableCommunicator rank) {
    return Await.failing(() -> {
      try (rank) {
        rank.takeBack();
      }
    });
  }
}
