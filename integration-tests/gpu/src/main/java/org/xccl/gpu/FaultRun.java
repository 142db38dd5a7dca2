package org.xccl.gpu;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
import org.xccl.common.Uninterruptibles;

/** Kills or stops a rank at each point of a communicator's life, while the others wait for it. */
record FaultRun(List<Row> rows) implements Findings {
  /** Long enough for the survivors to reach their wait. */
  private static final long SETTLE_NANOS = 500_000_000;

  /** Long enough for all ranks to start connecting, and too short for them to finish. */
  private static final long CONNECT_NANOS = 15_000_000;

  /** Far more calls than a stream can hold. */
  private static final String FLOOD = "queue 5000";

  /** The deadline of calls that wait for a stopped rank. */
  static final Duration TIMEOUT = Duration.ofSeconds(3);

  /** Where the survivors are when the last rank dies or stops. */
  enum Point {
    JOINING(false, ""),
    FIRST_COLLECTIVE(false, FaultTrial.ALL_REDUCE),
    FIRST_TRANSFER(false, "swap"),
    CONNECTING(false, FLOOD),
    KERNEL(true, FaultTrial.ALL_REDUCE),
    FULL_QUEUE(true, FLOOD),
    CLOSING(true, "close");

    private final boolean connected;
    private final String command;

    Point(boolean connected, String command) {
      this.connected = connected;
      this.command = command;
    }
  }

  record Fault(Point point, boolean stops) {
    /** A stopped rank costs a deadline, so it is tried only where NCCL or CUDA would block. */
    static final List<Fault> ALL =
        List.of(
            new Fault(Point.JOINING, false),
            new Fault(Point.FIRST_COLLECTIVE, false),
            new Fault(Point.CONNECTING, false),
            new Fault(Point.CONNECTING, true),
            new Fault(Point.FIRST_TRANSFER, false),
            new Fault(Point.KERNEL, false),
            new Fault(Point.FULL_QUEUE, false),
            new Fault(Point.FULL_QUEUE, true),
            new Fault(Point.CLOSING, false));

    static final List<Fault> QUICK = List.of(new Fault(Point.FULL_QUEUE, false));
  }

  /**
   * @param seconds from the fault until every survivor had answered
   * @param kept what a survivor had not given back some time after its close
   */
  record Row(Fault fault, double seconds, String error, ResourceCounts kept) {
    /** NCCL itself keeps a few sockets of an init or a connection that is cut short. */
    private boolean isClean() {
      boolean cutShort = fault.point == Point.JOINING || fault.point == Point.CONNECTING;
      return cutShort ? kept.threads() <= 0 : kept.isNone();
    }
  }

  record Answer(double seconds, String error) {}

  static FaultRun on(Layout layout, List<Fault> faults, Deadline deadline) {
    List<Row> rows = new ArrayList<>();
    try (FaultTrial trial = new FaultTrial(layout, deadline)) {
      for (Fault fault : faults) {
        try {
          Answer answer = run(trial, fault);
          trial.askSurvivorsToClose();
          if (!trial.awaitRelease().isNone()) {
            trial.victim().kill(); // on older drivers, NCCL's abort waits for a stopped rank
          }
          rows.add(new Row(fault, answer.seconds, answer.error, trial.awaitRelease()));
          trial.recover();
        } catch (Failed e) {
          throw new Failed(fault + ": " + e.getMessage());
        }
      }
    }
    return new FaultRun(rows);
  }

  static Answer run(FaultTrial trial, Fault fault) {
    Deadline deadline = trial.deadline();
    String join = trial.ranks().joinCommand(deadline) + (fault.stops ? " timeout=" + TIMEOUT : "");
    if (fault.point == Point.JOINING) {
      interruptJoin(trial, join);
    } else {
      trial.ranks().ask(join, deadline);
      if (fault.point.connected) {
        trial.ranks().ask(FaultTrial.ALL_REDUCE, deadline);
      }
      trial.survivors().forEach(survivor -> survivor.send(fault.point.command));
      if (fault.point == Point.CONNECTING) {
        trial.victim().send("queue 1");
      }
      LockSupport.parkNanos(fault.point == Point.CONNECTING ? CONNECT_NANOS : SETTLE_NANOS);
    }
    long start = System.nanoTime();
    if (fault.stops) {
      trial.victim().stop();
    } else {
      trial.victim().kill();
    }
    String error = "";
    if (fault.point == Point.CLOSING) {
      trial.survivors().forEach(survivor -> survivor.answer(deadline));
    } else {
      error = trial.awaitError(fault.stops);
    }
    return new Answer((System.nanoTime() - start) / 1e9, error);
  }

  /**
   * Returns halfway through a join. A survivor that completes it all the same goes on to a barrier,
   * and fails there.
   */
  private static void interruptJoin(FaultTrial trial, String join) {
    Child victim = trial.victim();
    long sockets = ResourceCounts.of(victim).sockets();
    trial.survivors().forEach(survivor -> survivor.send(join + " barrier"));
    victim.send(join);
    // A rank that dies before it has reached the others is only found missing, at the deadline.
    Uninterruptibles.until(
        () -> ResourceCounts.of(victim).sockets() > sockets + 1, trial.deadline().left());
    LockSupport.parkNanos(trial.joinNanos() / 2);
  }

  @Override
  public Outcome outcome() {
    return rows.stream().allMatch(Row::isClean) ? Outcome.PASSED : Outcome.FAILED;
  }

  @Override
  public List<String> summary() {
    return rows.stream()
        .map(row ->
            String.format(
                Locale.ROOT,
                "%-7s %-16s answered in %.3f s, kept %d threads and %d sockets",
                row.fault.stops ? "stopped" : "killed",
                row.fault.point,
                row.seconds,
                row.kept.threads(),
                row.kept.sockets()))
        .toList();
  }
}
