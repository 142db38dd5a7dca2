package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.xccl.CommunicatorOptions;
import org.xccl.UniqueId;
import org.xccl.XcclException;
import org.xccl.XcclMismatchException;
import org.xccl.XcclTimeoutException;

/** Joining: addresses, ports, and ranks that do not come or do not agree. */
class JoiningTest {
  @Test
  void aStartTimeoutNamesTheRanksThatNeverCame() {
    UniqueId id = CPU.uniqueId(LOOPBACK);
    var longTimeout = failingToJoin(4, id, 0, LOOPBACK);
    var shortTimeout = failingToJoin(4, id, 2, LOOPBACK.withStartTimeout(Duration.ofSeconds(2)));
    assertBoth(
        longTimeout, shortTimeout, XcclTimeoutException.class, "Never came: rank 1, rank 3.");
  }

  @Test
  void ranksThatDisagreeOnTheCountBothHearIt() {
    UniqueId id = CPU.uniqueId(LOOPBACK);
    assertBoth(
        failingToJoin(2, id, 0, LOOPBACK),
        failingToJoin(3, id, 1, LOOPBACK),
        XcclMismatchException.class,
        "disagree on the rank count");
  }

  @Test
  void twoCallersWithOneRankBothHearIt() {
    UniqueId id = CPU.uniqueId(LOOPBACK);
    assertBoth(
        failingToJoin(2, id, 0, LOOPBACK),
        failingToJoin(2, id, 0, LOOPBACK),
        XcclMismatchException.class,
        "the same rank");
  }

  @Test
  void aUsedIdIsRefusedAndItsRanksGoOn() {
    UniqueId id = CPU.uniqueId(LOOPBACK);
    try (ThreadRanks ranks = ThreadRanks.join(CPU, id, Layout.tcp(2).options())) {
      assertThatThrownBy(() -> CPU.initRank(2, id, 1, LOOPBACK))
          .isInstanceOf(XcclMismatchException.class)
          .hasMessageContaining("has been used");
      ranks.run(Sums::verify);
    }
  }

  @Test
  void anUnusedIdGivesUpItsPortAtItsTimeout() {
    ProcessResources own = ProcessResources.ofThisProcess();
    List<Integer> earlier = own.listeningPorts();
    Duration brief = Duration.ofMillis(100);
    var unused = CPU.uniqueId(LOOPBACK.withTimeout(brief).withStartTimeout(brief));
    Await.eventually(() -> assertThat(own.portsBesides(earlier)).isEmpty());
  }

  @Test
  void aTimeoutMayBeAsLongAsADurationCanBe() {
    Duration endless = Duration.ofSeconds(Long.MAX_VALUE);
    Layout.tcp(2)
        .with(each -> each.withTimeout(endless).withStartTimeout(endless))
        .run(comm -> {
          Await.pause(Duration.ofMillis(100L * comm.rank()));
          Sums.verify(comm);
        });
  }

  @Test
  void theIdAndEachRankListenWithinThePortRange() {
    ProcessResources own = ProcessResources.ofThisProcess();
    List<Integer> earlier = own.listeningPorts();
    // Below the ports that the kernel hands out, so none is taken by chance.
    try (ThreadRanks ranks = Layout.tcp(3).with(each -> each.withPorts(21_000, 21_099)).join()) {
      ranks.run(Sums::verify);
      assertThat(own.portsBesides(earlier))
          .hasSize(4)
          .allSatisfy(port -> assertThat(port).isBetween(21_000, 21_099));
    }
  }

  @Test
  void ranksThatRaceForThePortsOfARangeEachGetOne() {
    for (int round = 0; round < 20; round++) {
      try (ThreadRanks ranks = Layout.tcp(8).with(each -> each.withPorts(21_100, 21_199)).join()) {
        ranks.run(Sums::verify);
      }
    }
  }

  @Test
  void aFullPortRangeIsNamedToEveryRank() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      int port = taken.getLocalPort();
      CommunicatorOptions cramped = LOOPBACK.withPorts(port, port);
      String reason = "cannot listen on any port from " + port + " to " + port;
      assertThatThrownBy(() -> CPU.uniqueId(cramped))
          .isInstanceOf(XcclException.class)
          .hasMessageContaining(reason);

      UniqueId id = CPU.uniqueId(LOOPBACK);
      assertBoth(
          failingToJoin(2, id, 0, LOOPBACK),
          failingToJoin(2, id, 1, cramped),
          XcclException.class,
          reason);
    }
  }

  @ParameterizedTest
  @MethodSource("org.xccl.contract.Layout#eachTransport")
  void ranksMeetOverIpv6(Layout layout) throws IOException {
    InetAddress loopback = InetAddress.getAllByName("::1")[0];
    assumeTrue(
        NetworkInterface.getByInetAddress(loopback) != null,
        "This host has no IPv6 loopback address");
    layout
        .with(each -> each.withAddress(loopback))
        .run(comm -> {
          assertThat(comm.transport()).isEqualTo(layout.transport());
          Sums.verify(comm);
        });
  }

  @Test
  void localRanksCountWithinEachHost() {
    Layout.hosts("abaab")
        .run(comm ->
            assertThat(comm.localRank()).isEqualTo(List.of(0, 0, 1, 2, 1).get(comm.rank())));
  }

  private static CompletableFuture<Throwable> failingToJoin(
      int ranks, UniqueId id, int rank, CommunicatorOptions options) {
    return Await.failing(() -> CPU.initRank(ranks, id, rank, options));
  }

  private static void assertBoth(
      CompletableFuture<Throwable> first,
      CompletableFuture<Throwable> second,
      Class<? extends XcclException> type,
      String fragments) {
    assertThat(List.of(first, second))
        .allSatisfy(outcome ->
            assertThat(outcome.join()).isInstanceOf(type).hasMessageContaining(fragments));
  }
}
