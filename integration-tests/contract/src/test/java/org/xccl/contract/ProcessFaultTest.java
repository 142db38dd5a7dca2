package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.Communicator;
import org.xccl.CommunicatorOptions;
import org.xccl.UniqueId;
import org.xccl.XcclBuffer;
import org.xccl.XcclPeerLostException;
import org.xccl.XcclTimeoutException;

/** Real processes that are killed, stopped or paused, over shared memory and over TCP. */
@ParameterizedClass(name = "shared memory: {0}")
@ValueSource(booleans = {true, false})
class ProcessFaultTest {
  private final boolean sharedMemory;
  private final CommunicatorOptions options;
  private ChildJvm child;

  ProcessFaultTest(boolean sharedMemory) {
    this.sharedMemory = sharedMemory;
    options = LOOPBACK.withSharedMemory(sharedMemory);
  }

  @BeforeEach
  void startChild() throws IOException {
    child = new ChildJvm();
  }

  @AfterEach
  void killChild() {
    child.close();
  }

  @Test
  void aRankKilledDuringInitIsNamed() {
    UniqueId id = CPU.uniqueId(options);
    var waiter = Await.failing(() -> CPU.initRank(3, id, 0, options));
    child.startJoining(3, id, 1, sharedMemory);
    // A rank listens only after it has told the bootstrap server who it is.
    ProcessResources resources = child.resources();
    Await.eventually(() -> assertThat(resources.listeningPorts()).isNotEmpty());
    child.kill();
    assertLostChild(waiter.join());
  }

  @Test
  void theMakerOfTheIdKilledDuringInitEndsTheWait() {
    UniqueId id = child.uniqueId();
    ProcessResources own = ProcessResources.ofThisProcess();
    List<Integer> earlier = own.listeningPorts();
    var waiter = Await.failing(() -> CPU.initRank(2, id, 0, options));
    Await.eventually(() -> assertThat(own.portsBesides(earlier)).isNotEmpty());
    child.kill();
    assertThat(waiter.join())
        .isInstanceOf(XcclPeerLostException.class)
        .hasMessageContaining("the maker of the unique id");
  }

  @ParameterizedTest(name = "it made the id: {0}")
  @ValueSource(booleans = {false, true})
  void aRankKilledMidCollectiveIsNamedOnEveryOtherAndLeavesNoFile(boolean madeId) {
    List<Communicator> survivors =
        joinAroundChild(madeId ? child.uniqueId() : CPU.uniqueId(options), options);
    child.tell("sum " + Long.MAX_VALUE);
    AtomicInteger sums = new AtomicInteger();
    var failures =
        onEach(
            survivors,
            comm -> {
              while (true) {
                Sums.verify(comm);
                sums.incrementAndGet();
              }
            });
    Await.eventually(() -> assertThat(sums.get()).isGreaterThan(6));
    List<Path> files = child.resources().sharedFiles();
    child.kill();

    failures.forEach(failure -> assertLostChild(failure.join()));
    assertThat(files.isEmpty()).isEqualTo(!sharedMemory);
    assertThat(files).noneMatch(Files::exists);
  }

  @ParameterizedTest(name = "it made the id: {0}")
  @ValueSource(booleans = {false, true})
  void aStoppedRankIsNamedAtTheDeadline(boolean madeId) throws IOException {
    List<Communicator> others =
        joinAroundChild(
            madeId ? child.uniqueId() : CPU.uniqueId(options),
            options.withTimeout(Duration.ofMillis(300)));
    child.signal("STOP");
    for (var failure : onEach(others, Sums::verify)) {
      assertThat(failure.join())
          .isInstanceOf(XcclTimeoutException.class)
          .hasMessageMatching(".*rank 1 \\(child\\),? does not answer.*");
    }
  }

  /**
   * The pause is longer than any wait that a rank makes for the bootstrap server to give a cause.
   */
  @Test
  void aPauseInsideTheDeadlineIsNoFailure() throws IOException {
    List<Communicator> others = joinAroundChild(child.uniqueId(), options);
    child.signal("STOP");
    child.tell("sum 1");
    var failures = onEach(others, Sums::verify);
    Await.pause(Duration.ofMillis(3500));
    child.signal("CONT");
    assertThat(child.answer()).isEqualTo("right");
    assertThat(failures).allSatisfy(failure -> assertThat(failure.join()).isNull());
  }

  @Test
  void theOthersGoOnAfterTheMakerOfTheIdHasClosedAndExited() {
    List<Communicator> others = joinAroundChild(child.uniqueId(), options);
    assertThat(child.ask("close")).isEqualTo("closed");
    child.kill();
    int[] received = new int[1];
    var failures =
        onEach(
            others,
            comm -> {
              if (comm.rank() == 0) {
                Await.pause(Duration.ofMillis(100));
                comm.send(XcclBuffer.of(new int[] {7}), 2);
              } else {
                comm.recv(XcclBuffer.of(received), 0);
              }
            });
    assertThat(failures).allSatisfy(failure -> assertThat(failure.join()).isNull());
    assertThat(received).containsExactly(7);
  }

  /** Ranks 0 and 2 of three, of which the child is rank 1. */
  private List<Communicator> joinAroundChild(UniqueId id, CommunicatorOptions own) {
    child.startJoining(3, id, 1, sharedMemory);
    var last = Await.inBackground(() -> CPU.initRank(3, id, 2, own));
    List<Communicator> ranks = List.of(CPU.initRank(3, id, 0, own), last.join());
    assertThat(child.answer()).isEqualTo(sharedMemory ? "shared memory" : "TCP");
    return ranks;
  }

  /** Runs the body and closes, on each rank at once. Gives what each threw. */
  private static List<CompletableFuture<Throwable>> onEach(
      List<Communicator> ranks, Check.Body body) {
    return ranks.stream()
        .map(comm ->
            Await.failing(() -> {
              try (comm) {
                body.run(comm);
              }
            }))
        .toList();
  }

  private static void assertLostChild(Throwable failure) {
    assertThat(failure)
        .isInstanceOf(XcclPeerLostException.class)
        .hasMessageContaining("rank 1 (child)");
  }
}
