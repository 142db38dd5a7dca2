package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.gpu.FaultRun.Fault;
import org.xccl.gpu.FaultRun.Point;

/** Rank processes that die or stop, on the real NCCL and under its own settings. */
@ExtendWith(Doubles.class)
@Tag(Doubles.EACH_NCCL)
class PeerFaultTest {
  private static final String SHORT = " timeout=PT2S";
  private static final String LARGE_ALL_REDUCE = "queue 1 16000000";

  private final Deadline deadline = Deadline.after(Duration.ofMinutes(4));

  private static Layout twoRanks(Map<String, String> environment) {
    return new Layout("nccl", 2, false, environment);
  }

  /** NCCL takes each rank to be on a host of its own, and links them by sockets on loopback. */
  private static Layout fourHosts(Map<String, String> environment) {
    return new Layout("nccl", 4, true, environment);
  }

  /**
   * The survivor must hold nothing: no thread, socket or device memory, of ours or of NCCL's.
   * NCCL's communicator must end while the victim is still stopped. Only then is the victim killed,
   * which saves the seconds for which rank 0 would go on listening for it.
   */
  private void assertNothingKept(FaultTrial trial) {
    trial.askSurvivorsToClose();
    trial.survivors().forEach(survivor -> Doubles.assertNothingLiveIn(survivor.pid()));
    trial.victim().kill();
    assertThat(trial.awaitRelease()).isEqualTo(new ResourceCounts(0, 0));
  }

  /** For an init or a connection that is cut short, of which NCCL leaks a few resources. */
  private static void assertOnlyNcclsOwnIsLive(Child survivor) {
    Doubles.await(() -> ResourceCounts.of(survivor).threads() == 0);
    assertThat(ResourceCounts.of(survivor).threads()).isZero();
    assertThat(Doubles.liveIn(survivor.pid()).keySet()).isSubsetOf(Doubles.LIBRARY);
  }

  private void assertSurvives(Layout layout, List<Fault> faults) {
    try (FaultTrial trial = new FaultTrial(layout, deadline)) {
      for (Fault fault : faults) {
        FaultRun.run(trial, fault);
        assertNothingKept(trial);
        trial.recover();
      }
    }
  }

  @Test
  void aRankDiesOrStopsAtEachPointAfterTheJoin() {
    assertSurvives(
        Layout.oneEach(3),
        List.of(
            new Fault(Point.FIRST_COLLECTIVE, false),
            new Fault(Point.FIRST_COLLECTIVE, true),
            new Fault(Point.FIRST_TRANSFER, false),
            new Fault(Point.FIRST_TRANSFER, true),
            new Fault(Point.KERNEL, false),
            new Fault(Point.FULL_QUEUE, false),
            new Fault(Point.FULL_QUEUE, true),
            new Fault(Point.CLOSING, false)));
  }

  /** The survivor's process also runs the stopped rank's bootstrap, until that rank has gone. */
  @Test
  void aRankStopsAndNeverCloses() {
    try (FaultTrial trial = new FaultTrial(twoRanks(Map.of()), deadline)) {
      trial.ranks().ask(trial.ranks().joinCommand(deadline) + SHORT, deadline);
      trial.ranks().ask(FaultTrial.ALL_REDUCE, deadline);
      trial.victim().stop();
      assertNothingKept(trial);
    }
  }

  /** NCCL reads these from a file too, where the environment does not show them. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "NCCL_COMM_BLOCKING=1",
        "NCCL_COMM_BLOCKING=0",
        "NCCL_COMM_SPLIT_SHARE_RESOURCES=0",
        "NCCL_CUMEM_ENABLE=0"
      })
  void ncclsOwnSettingsRemoveNoDeadline(String setting, @TempDir Path folder) throws IOException {
    assertSurvives(
        twoRanks(configuredWith(setting, folder)), List.of(new Fault(Point.FULL_QUEUE, false)));
  }

  private static Map<String, String> configuredWith(String setting, Path folder)
      throws IOException {
    Path file = Files.writeString(folder.resolve("nccl.conf"), setting + "\n");
    return Map.of("NCCL_CONF_FILE", file.toString());
  }

  /** The peer has announced the call, so the survivor is inside NCCL, connecting to it. */
  @ParameterizedTest
  @CsvSource({
    "ncclRecv,die,",
    "ncclRecv,stop,",
    "ncclAllReduce,die,",
    "ncclAllReduce,stop,",
    "ncclAllReduce,die,NCCL_COMM_BLOCKING=1",
    "ncclAllReduce,die,NCCL_COMM_BLOCKING=0",
    "ncclAllReduce,die,NCCL_COMM_SPLIT_SHARE_RESOURCES=0"
  })
  void aRankFailsWhileItIsBeingConnected(
      String function, String action, String setting, @TempDir Path folder) throws IOException {
    Layout layout = twoRanks(setting == null ? Map.of() : configuredWith(setting, folder));
    try (FaultTrial trial = new FaultTrial(layout, deadline)) {
      trial.ranks().ask(trial.ranks().joinCommand(deadline) + SHORT, deadline);
      Doubles.inject(function + " 1 " + action);
      trial
          .ranks()
          .all()
          .forEach(rank -> rank.send(function.equals("ncclRecv") ? "swap" : "queue 1"));
      trial.awaitError(action.equals("stop"));
      assertNothingKept(trial);
      Doubles.inject();
      trial.recover();
    }
  }

  @Test
  void aRankDiesInTheFirstAllToAllWhenASplitWouldShareNothing(@TempDir Path folder)
      throws IOException {
    Layout layout = fourHosts(configuredWith("NCCL_COMM_SPLIT_SHARE_RESOURCES=0", folder));
    try (FaultTrial trial = new FaultTrial(layout, deadline)) {
      trial.ranks().join(deadline);
      Doubles.inject("ncclSend 3 die");
      trial.ranks().all().forEach(rank -> rank.send("allToAll"));
      trial.awaitError(false);
      trial.askSurvivorsToClose();
      trial.survivors().forEach(PeerFaultTest::assertOnlyNcclsOwnIsLive);
    }
  }

  /** Under these two settings, only an abort that frees the communicator could end the call. */
  @Test
  void aCallThatCannotBeInterruptedIsLeftBehindWithAWarning(@TempDir Path folder)
      throws IOException {
    String settings = "NCCL_COMM_BLOCKING=1\nNCCL_COMM_SPLIT_SHARE_RESOURCES=0";
    try (FaultTrial trial = new FaultTrial(twoRanks(configuredWith(settings, folder)), deadline)) {
      Child survivor = trial.survivors().get(0);
      trial.ranks().join(deadline);
      Doubles.inject("ncclAllReduce 1 die");
      trial.ranks().all().forEach(rank -> rank.send("queue 1"));
      trial.awaitError(false);
      survivor.ask("close", deadline);
      assertThat(survivor.log()).contains("cannot interrupt a call");
      Doubles.inject();
      trial.recover();
    }
  }

  /**
   * A large all-reduce takes another algorithm than a small one. NCCL connects the ranks for it
   * inside the call, which by then runs on the caller's thread.
   */
  @ParameterizedTest
  @ValueSource(strings = {"die", "stop", "differ"})
  void aRankFailsWhileTheOthersConnectForAnotherAlgorithm(String action) {
    try (Ranks ranks = Ranks.ours(fourHosts(Map.of()))) {
      ranks.ask(
          ranks.joinCommand(deadline) + (action.equals("stop") ? " timeout=PT5S" : ""), deadline);
      ranks.ask("queue 1", deadline);
      List<Child> others = ranks.all().subList(0, 3);
      Child last = ranks.all().get(3);
      if (action.equals("differ")) {
        last.send("queue 1");
      } else {
        Doubles.inject("ncclAllReduce 3 " + action);
        last.send(LARGE_ALL_REDUCE);
      }
      others.forEach(rank -> rank.send(LARGE_ALL_REDUCE));
      String error =
          switch (action) {
            case "die" -> "XcclPeerLostException";
            case "stop" -> "XcclTimeoutException";
            default -> "Ranks disagree";
          };
      for (Child rank : others) {
        assertThatThrownBy(() -> rank.answer(deadline)).hasMessageContaining(error);
        rank.send("close");
      }
      others.forEach(rank -> rank.answer(deadline));
      last.kill();
      others.forEach(PeerFaultTest::assertOnlyNcclsOwnIsLive);
    }
  }

  @Test
  void aFixedIdIsRefused(@TempDir Path folder) throws IOException {
    try (Ranks ranks = Ranks.ours(twoRanks(configuredWith("NCCL_COMM_ID=127.0.0.1:0", folder)))) {
      String join = ranks.joinCommand(deadline) + " startTimeout=PT20S";
      ranks.all().forEach(rank -> rank.send(join));
      for (Child rank : ranks.all()) {
        assertThatThrownBy(() -> rank.answer(deadline))
            .hasMessageContaining("NCCL_COMM_ID gives every communicator the same id");
      }
    }
  }

  /** Every rank has said that it is closing, which is when NCCL's own destroy would wait. */
  @ParameterizedTest
  @ValueSource(strings = {"die", "stop"})
  void aRankFailsInTheMiddleOfItsClose(String action) {
    try (FaultTrial trial = new FaultTrial(twoRanks(Map.of()), deadline)) {
      trial.ranks().join(deadline);
      trial.ranks().ask(FaultTrial.ALL_REDUCE, deadline);
      Doubles.inject("ncclCommAbort 1 " + action, "ncclCommDestroy 1 " + action);
      trial.victim().send("close");
      trial.survivors().get(0).ask("close", deadline);
      Doubles.assertNothingLiveIn(trial.survivors().get(0).pid());
      Doubles.inject();
      trial.recover();
    }
  }

  /** NCCL keeps a few sockets, streams and events of an init that is cut short, but no thread. */
  @ParameterizedTest
  @CsvSource({
    "ncclCommInitRankConfig,die",
    "ncclCommInitRankConfig,stop",
    "ncclCommSplit,die",
    "ncclCommSplit,stop"
  })
  void aRankFailsDuringTheJoin(String function, String action) {
    try (FaultTrial trial = new FaultTrial(twoRanks(Map.of()), deadline)) {
      Child survivor = trial.survivors().get(0);
      Doubles.inject(function + " 1 " + action);
      String join = trial.ranks().joinCommand(deadline) + " startTimeout=PT3S";
      trial.ranks().all().forEach(rank -> rank.send(join));
      trial.awaitError(action.equals("stop"));
      assertOnlyNcclsOwnIsLive(survivor);
      Doubles.inject();
      trial.recover();
    }
  }

  @Test
  void aJoinThatNcclsSettingsMakeBlockingEndsWithAWarning(@TempDir Path folder) throws IOException {
    try (Ranks ranks = Ranks.ours(twoRanks(configuredWith("NCCL_COMM_BLOCKING=1", folder)))) {
      Child survivor = ranks.all().get(0);
      Doubles.inject("ncclCommInitRankConfig 1 die");
      assertThatThrownBy(() -> ranks.join(deadline))
          .hasMessageContaining("rank 0: org.xccl.XcclPeerLostException");
      assertThat(survivor.log()).contains("cannot cancel its join", "NCCL_COMM_BLOCKING=1");
      Doubles.inject();
      ranks.replace(1);
      ranks.join(deadline);
      ranks.ask(FaultTrial.ALL_REDUCE, deadline);
    }
  }
}
