package org.xccl.core.match;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.bootstrap.Failure;
import org.xccl.bootstrap.FailureDetector;
import org.xccl.spi.Call;
import org.xccl.spi.CallMatch;
import org.xccl.spi.Operation;
import org.xccl.spi.Topology;
import org.xccl.spi.Transfer;
import org.xccl.transport.IdleStrategy;
import org.xccl.transport.Link;
import org.xccl.transport.ProgressTask;
import org.xccl.transport.Transport;

/**
 * Compares each call with the other ranks' on links of its own, while the backend moves the data,
 * so agreement adds little latency. It takes calls strictly in order, and never blocks outside
 * {@link #await}.
 *
 * <p>A collective is compared by the {@link DisseminationSchedule}. A send or receive is compared
 * with its peer. Ranks whose sends and receives wait for each other in a circle are found by
 * passing a probe along the waits: one that returns to a rank still in the same wait proves a
 * deadlock.
 */
public final class CallMatcher implements CallMatch, ProgressTask {
  private static final long PROBE_PERIOD_NANOS = 200_000_000;

  private record Round(List<PeerChannel> to, List<PeerChannel> from) {}

  /** A call that waits its turn to be matched: a collective, or sends and receives. */
  private record Queued(@Nullable CallSignature collective, List<OpenTransfer> transfers) {}

  private final Transport transport;
  private final FailureDetector failureDetector;
  private final IdleStrategy idleStrategy;
  private final @Nullable PeerChannel[] peers;
  private final Round[] rounds;
  private final Deque<Queued> queue = new ArrayDeque<>();

  /** How many collectives have been announced. */
  private long collectives;

  /** How many collectives came before the present lease. Error messages number calls from there. */
  private long collectivesBeforeLease;

  // The collective being matched, or the last one.
  private final CallSignature current = new CallSignature();
  private int round;
  private int receivedInRound;

  /** The sends and receives being matched, of which those in {@link #open} have been posted. */
  private List<OpenTransfer> unposted = List.of();

  private final List<OpenTransfer> open = new ArrayList<>();
  private @Nullable OpenTransfer firstTransfer;
  private final Set<PeerChannel> unflushed = new LinkedHashSet<>();
  private @Nullable PeerChannel awaited;

  /**
   * Counts the calls that have begun to be matched, and so identifies the present wait in probes.
   */
  private long wait;

  private long timedWait = -1;
  private long waitingSince;
  private long lastProbe;

  public CallMatcher(Transport transport, Topology topology, FailureDetector failureDetector) {
    this.transport = transport;
    this.failureDetector = failureDetector;
    idleStrategy = transport.idleStrategy();
    peers = new PeerChannel[transport.size()];
    rounds =
        DisseminationSchedule.of(topology).stream()
            .map(each -> new Round(peers(each.to()), peers(each.from())))
            .toArray(Round[]::new);
    round = rounds.length;
  }

  private List<PeerChannel> peers(List<Integer> ranks) {
    return ranks.stream().map(this::peer).toList();
  }

  private PeerChannel peer(int rank) {
    PeerChannel known = peers[rank];
    if (known == null) {
      known = new PeerChannel(transport, rank);
      peers[rank] = known;
    }
    return known;
  }

  public void announce(Call call, boolean supportsFastPath, boolean inSteps) {
    Operation operation = call.operation();
    if (operation != Operation.SEND_RECV) {
      if (!isSettled()) {
        advance();
      }
      if (isSettled()) {
        current.describe(call, collectives++, supportsFastPath);
        startCollective();
      } else {
        queue.add(
            new Queued(
                new CallSignature().describe(call, collectives++, supportsFastPath), List.of()));
      }
    }
    if (operation == Operation.SEND_RECV || operation == Operation.ALL_TO_ALL_VARYING) {
      List<OpenTransfer> transfers = new ArrayList<>();
      for (Transfer transfer : call.transfers()) {
        CallSignature signature = CallSignature.of(transfer, collectives);
        transfers.add(
            new OpenTransfer(
                transfers.size(),
                transfer,
                peer(transfer.peer()),
                inSteps ? signature.asOffer() : signature));
      }
      queue.add(new Queued(null, transfers));
      advance();
    }
  }

  /** Announces the start or end of a lease. Every earlier call must have settled. */
  public void announceBoundary() {
    current.describeBoundary(collectives++);
    startCollective();
  }

  @Override
  public boolean await() {
    advance();
    idleStrategy.progressed();
    while (!isSettled()) {
      idleStrategy.idle(null);
    }
    if (current.isBoundary()) {
      collectivesBeforeLease = collectives;
    }
    return current.supportsFastPath();
  }

  @Override
  public List<Integer> nextStep(Predicate<Transfer> canShareStep) {
    StepChoice choice = new StepChoice(transport.rank(), canShareStep);
    advance();
    idleStrategy.progressed();
    while (!queue.isEmpty()
        || !unposted.isEmpty()
        || !open.stream().allMatch(OpenTransfer::isCommitted)) {
      List<OpenTransfer> step = queue.isEmpty() && !isInStep() ? choice.among(open) : List.of();
      if (!step.isEmpty()) {
        step.forEach(transfer -> post(transfer.with(), transfer.commit()));
        return step.stream().map(OpenTransfer::index).toList();
      }
      idleStrategy.idle(null);
    }
    return List.of();
  }

  /** Whether this rank has committed to a transfer that is not yet settled. */
  private boolean isInStep() {
    return open.stream().anyMatch(OpenTransfer::isCommitted);
  }

  /** Whether every announced call is known to match. */
  public boolean isSettled() {
    return round == rounds.length && open.isEmpty() && unflushed.isEmpty() && queue.isEmpty();
  }

  @Override
  public @Nullable Link awaited() {
    return awaited == null || isSettled() ? null : awaited.inbound();
  }

  /** When the present wait began, taken as the first call of this method during it. */
  public long waitingSince() {
    if (timedWait != wait) {
      timedWait = wait;
      waitingSince = System.nanoTime();
      lastProbe = waitingSince;
    }
    return waitingSince;
  }

  @Override
  public void advance() {
    while (true) {
      if (!unflushed.isEmpty()) {
        unflushed.removeIf(PeerChannel::flush);
      }
      if (!advanceCollective() || !advanceTransfers() || queue.isEmpty()) {
        return;
      }
      Queued next = queue.remove();
      if (next.collective != null) {
        current.copyFrom(next.collective);
        startCollective();
      } else {
        unposted = next.transfers;
        firstTransfer = unposted.isEmpty() ? null : unposted.get(0);
        postTransfers();
      }
    }
  }

  /**
   * Announces the transfers that can be announced now. At most one offer to send to a peer, and one
   * to receive from it, may be open at a time.
   */
  private void postTransfers() {
    wait++;
    List<OpenTransfer> later = new ArrayList<>();
    for (OpenTransfer transfer : unposted) {
      if (transfer.isCommitted() || open.stream().noneMatch(transfer::hasSameRoute)) {
        open.add(transfer);
        post(transfer.with(), transfer.signature());
      } else {
        later.add(transfer);
      }
    }
    unposted = later;
  }

  private void startCollective() {
    wait++;
    firstTransfer = null;
    enterRound(0);
  }

  private void enterRound(int next) {
    round = next;
    receivedInRound = 0;
    if (round < rounds.length) {
      List<PeerChannel> to = rounds[round].to;
      for (int i = 0; i < to.size(); i++) {
        post(to.get(i), current);
      }
    }
  }

  private void post(PeerChannel to, CallSignature signature) {
    to.post(signature);
    if (!to.flush()) {
      unflushed.add(to);
      awaited = to;
    }
  }

  private boolean advanceCollective() {
    while (round < rounds.length) {
      List<PeerChannel> from = rounds[round].from;
      for (; receivedInRound < from.size(); receivedInRound++) {
        PeerChannel sender = from.get(receivedInRound);
        CallSignature theirs = sender.read();
        if (theirs == null) {
          sender.checkAlive();
          awaited = sender;
          return false;
        }
        if (!theirs.isSameCollective(current)) {
          throw mismatch(current, sender, theirs);
        }
        current.mergeFastPath(theirs);
        sender.takeCollective();
      }
      enterRound(round + 1);
    }
    return true;
  }

  private boolean advanceTransfers() {
    if (!open.isEmpty()) {
      // Reading first makes every transfer see the same arrivals, which keeps their order.
      open.forEach(transfer -> transfer.with().read());
      boolean settledSome = open.removeIf(this::settle);
      if (settledSome && !unposted.isEmpty() && !isInStep()) {
        postTransfers();
        return advanceTransfers();
      }
      if (!open.isEmpty()) {
        firstTransfer = open.get(0);
        awaited = firstTransfer.with();
      }
    }
    return open.isEmpty();
  }

  /** Takes what the peer has said of a transfer, and returns whether both have committed to it. */
  private boolean settle(OpenTransfer transfer) {
    PeerChannel with = transfer.with();
    if (!transfer.isAnswered()) {
      CallSignature answer = with.takeAnswerTo(transfer.signature().isSend());
      CallSignature other = answer != null ? answer : with.collective();
      if (other != null && (answer == null || !answer.carriesSameData(transfer.signature()))) {
        throw mismatch(transfer.signature(), with, other);
      }
      if (answer != null) {
        transfer.answeredBy(answer);
      }
    }
    if (!transfer.pollPeerCommitted()) {
      with.checkAlive();
      return false;
    }
    return transfer.isCommitted();
  }

  /**
   * Looks for peers that wait in a send or receive which this rank has skipped, and for deadlocks.
   */
  @Override
  public void checkHealth() {
    for (int rank = 0; rank < peers.length; rank++) {
      if (rank != transport.rank() && transport.hasCallsFrom(rank)) {
        PeerChannel peer = peer(rank);
        peer.read();
        CallSignature theirs = peer.unanswered();
        if (round < rounds.length && theirs != null && theirs.index() <= current.index()) {
          throw mismatch(current, peer, theirs);
        }
      }
    }
    advance();
    // Between steps, a peer may wait for a transfer that this rank is about to post.
    if (unposted.isEmpty() || !isInStep()) {
      open.stream().filter(each -> !each.isAnswered()).findFirst().ifPresent(this::detectDeadlock);
    }
  }

  private void detectDeadlock(OpenTransfer blocked) {
    for (PeerChannel peer : peers) {
      for (CallSignature probe; peer != null && (probe = peer.takeProbe()) != null; ) {
        CallSignature theirs = requireNonNull(peer.unanswered());
        if (probe.root() == transport.rank() && probe.count() == wait) {
          throw failureDetector.fail(
              Failure.Kind.MISMATCH,
              "Ranks wait for each other in a circle of "
                  + (probe.hops() + 1)
                  + ": "
                  + describeBothSides(blocked.signature(), blocked.with().peer(), peer, theirs)
                  + " Put sends and receives that belong together in one group().",
              null);
        }
        if (probe.hops() < peers.length) {
          post(blocked.with(), CallSignature.probe(probe.root(), probe.count(), probe.hops() + 1));
        }
      }
    }
    waitingSince();
    if (System.nanoTime() - lastProbe > PROBE_PERIOD_NANOS && unflushed.isEmpty()) {
      lastProbe = System.nanoTime();
      post(blocked.with(), CallSignature.probe(transport.rank(), wait, 0));
    }
  }

  private XcclException mismatch(CallSignature mine, PeerChannel peer, CallSignature theirs) {
    String which = mine.isCollective() ? "call " + numberOf(mine) : "a message";
    return failureDetector.fail(
        Failure.Kind.MISMATCH,
        "Ranks disagree on " + which + ": " + describeBothSides(mine, peer.peer(), peer, theirs),
        null);
  }

  private String describeBothSides(
      CallSignature mine, int myPeer, PeerChannel other, CallSignature theirs) {
    String me = failureDetector.name() + describeAction(mine, myPeer);
    String them = failureDetector.nameOf(other.peer()) + describeAction(theirs, transport.rank());
    return (transport.rank() < other.peer() ? me + ", " + them : them + ", " + me) + ".";
  }

  private static String describeAction(CallSignature signature, int peer) {
    return signature.isBoundary() ? " finished" : " called " + signature.format(peer);
  }

  private long numberOf(CallSignature signature) {
    return signature.index() + 1 - collectivesBeforeLease;
  }

  /** What this rank is doing. Other threads call it, so it may be a moment out of date. */
  public String describe(boolean inCall) {
    boolean waiting = inCall || !isSettled();
    OpenTransfer transfer = firstTransfer;
    if (waiting && transfer != null) {
      return "in " + transfer.signature().format(transfer.with().peer());
    }
    if (waiting && collectives > collectivesBeforeLease) {
      return current.isBoundary()
          ? "waiting for all ranks to start or finish"
          : "in call " + numberOf(current) + ", " + current.format(0);
    }
    return collectives == collectivesBeforeLease
        ? "yet to make its first collective call"
        : "busy elsewhere since call " + (collectives - collectivesBeforeLease);
  }
}
