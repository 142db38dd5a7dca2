package org.xccl.bootstrap;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.XcclPeerLostException;
import org.xccl.common.Durations;
import org.xccl.common.Uninterruptibles;
import org.xccl.transport.Link;
import org.xccl.transport.LinkClosedException;

/**
 * Holds the communicator's failure, and makes sure that all ranks report the same first cause.
 *
 * <p>A dead peer is noticed in three ways. Usually the {@link BootstrapServer} sees its connection
 * end, and tells every rank. If the server lived in the dead process, each rank sees its own
 * connection to the server end. And a link to the peer may close, or {@link Deadline} may find that
 * the peer which a wait needs is gone; both lead to {@link #peerLost}.
 */
public final class FailureDetector {
  /** How long a rank waits for the server to give the cause of a lost link. */
  private static final Duration LOST_LINK_CAUSE_TIMEOUT = Duration.ofSeconds(1);

  /** The same, for an error from the backend, which is seldom the effect of another failure. */
  private static final Duration BACKEND_CAUSE_TIMEOUT = Duration.ofMillis(200);

  /** How long a rank that has timed out waits for the server to say who is late. */
  private static final Duration DIAGNOSIS_TIMEOUT = Duration.ofSeconds(3);

  /** How long to wait for the last ranks once the server, which reports their leaving, has gone. */
  private static final Duration LAST_RANKS_TIMEOUT = Duration.ofSeconds(5);

  private final int rank;
  private final String name;
  private final BootstrapClient client;
  private final Heartbeat heartbeat;
  private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();
  private volatile boolean joined;
  private volatile boolean failedAfterLeaving;
  private volatile Supplier<String> activity = () -> "joining";
  private volatile Runnable onFailure = () -> {};

  FailureDetector(int rank, String name, BootstrapClient client) {
    this.rank = rank;
    this.name = name;
    this.client = client;
    heartbeat = new Heartbeat(client::send);
  }

  /** Turns what happens on the connection to the server into failures and answers. */
  final class ServerListener implements BootstrapClient.Listener {
    @Override
    public void connectFailed(IOException cause) {
      var unused =
          fail(
              Failure.Kind.PEER_LOST,
              name
                  + " cannot reach the maker of its unique id at "
                  + client.address().server()
                  + " ("
                  + cause.getMessage()
                  + "). The id has been used or has expired, that process has ended, or the"
                  + " address is not reachable from here.",
              cause);
    }

    @Override
    public void received(ControlMessage message) {
      if (message instanceof ControlMessage.Fail fail) {
        record(fail.failure());
      } else if (message instanceof ControlMessage.StatusRequest) {
        client.send(new ControlMessage.Status(activity.get()));
      } else if (message instanceof ControlMessage.Ping) {
        heartbeat.answerPing();
      } else if (message instanceof ControlMessage.Pong pong) {
        heartbeat.allAnswered(pong.finishedLeases());
      } else {
        throw new IllegalStateException("The bootstrap server sent " + message);
      }
    }

    /** The server's process has ended, so any rank in it that had not left is dead. */
    @Override
    public void disconnected() {
      for (PeerInfo peer : client.peerInfos()) {
        if (peer.process() == client.address().serverProcess() && !client.hasLeft(peer.rank())) {
          record(Failure.peerLost(peer.rank(), peer.name()));
        }
      }
      if (!joined) {
        record(Failure.peerLost(rank, "the maker of the unique id"));
      }
    }
  }

  /** From now on, the end of the server is not in itself a failure. */
  void markJoined() {
    joined = true;
  }

  /** How errors name a rank. */
  public String nameOf(int someRank) {
    List<PeerInfo> peers = client.peerInfos();
    return someRank == rank
        ? name
        : someRank < peers.size() ? peers.get(someRank).name() : "rank " + someRank;
  }

  /** How errors name this rank. */
  public String name() {
    return name;
  }

  /** The same, to start a sentence. */
  public String capitalisedName() {
    return "R" + name.substring(1);
  }

  public Heartbeat heartbeat() {
    return heartbeat;
  }

  /** Sets what this rank answers when asked what it is doing, such as "in call 3, barrier()". */
  public void describeWith(Supplier<String> describer) {
    activity = describer;
  }

  /** Sets what runs, on whichever thread notices, when the communicator fails. */
  public void onFailure(Runnable listener) {
    onFailure = listener;
  }

  /** Whether nothing has failed and every rank is still there. */
  public boolean isHealthy() {
    return failure.get() == null && !client.hasAnyRankLeft() && !client.isServerGone();
  }

  public @Nullable Failure failure() {
    return failure.get();
  }

  /**
   * Fails the communicator on every rank. Returns the first failure, which may be an earlier one.
   */
  public XcclException fail(Failure.Kind kind, String message, @Nullable Throwable cause) {
    Failure mine = new Failure(kind, rank, message, cause);
    if (failure.get() == null) {
      client.send(new ControlMessage.Fail(mine));
    }
    return record(mine).toException();
  }

  private Failure record(Failure candidate) {
    if (client.hasFinishedLeaving()) {
      failedAfterLeaving = true; // this rank's own use of the communicator has ended well
      return candidate;
    }
    Failure earlier = failure.compareAndExchange(null, candidate);
    if (earlier != null) {
      return earlier;
    }
    onFailure.run();
    return candidate;
  }

  /** Reports a passed deadline, after asking the server who is late. */
  XcclException timedOut(Duration waited, @Nullable Link awaited) {
    String description =
        "Timed out: "
            + name
            + " waited "
            + Durations.spell(waited)
            + (awaited == null ? "" : " for " + nameOf(awaited.peer()))
            + " while "
            + activity.get()
            + ".";
    client.send(new ControlMessage.Timeout(description));
    awaitCauseFromServer(DIAGNOSIS_TIMEOUT, () -> !client.hasConnected());
    return fail(
        Failure.Kind.TIMEOUT,
        description
            + " The process that made the unique id"
            + describeServerRank()
            + " does not answer.",
        null);
  }

  private String describeServerRank() {
    return client.peerInfos().stream()
        .filter(PeerInfo::hostsServer)
        .findFirst()
        .map(peer -> ", that of " + peer.name() + ",")
        .orElse("");
  }

  /** Reports that nothing more will come from a peer, with the reason if the server knows it. */
  XcclException peerLost(int peer, @Nullable IOException cause) {
    awaitCauseFromServer(LOST_LINK_CAUSE_TIMEOUT, () -> client.hasLeft(peer));
    if (client.hasLeft(peer)) {
      return fail(
          Failure.Kind.MISMATCH,
          "Ranks disagree: "
              + nameOf(peer)
              + " finished and closed its communicator, while "
              + name
              + " is "
              + activity.get()
              + ".",
          null);
    }
    return fail(
        Failure.Kind.PEER_LOST,
        name
            + " lost its link to "
            + nameOf(peer)
            + (cause == null ? "" : " (" + cause.getMessage() + ")")
            + " while "
            + activity.get()
            + ".",
        cause);
  }

  /**
   * Fails the communicator with what this rank has thrown, unless another cause came first.
   *
   * @param verb what happened to the rank, such as "could not join"
   */
  public XcclException report(Throwable thrown, String verb) {
    if (thrown instanceof LinkClosedException closed) {
      return peerLost(closed.peer(), closed.reason());
    }
    if (thrown instanceof XcclException) {
      // A backend may see the effect of a peer's end a moment before the server reports its cause.
      awaitCauseFromServer(BACKEND_CAUSE_TIMEOUT, () -> false);
    }
    boolean ours = thrown instanceof XcclException || thrown instanceof IOException;
    return fail(
        thrown instanceof XcclPeerLostException ? Failure.Kind.PEER_LOST : Failure.Kind.BACKEND,
        capitalisedName() + " " + verb + ": " + (ours ? thrown.getMessage() : thrown),
        thrown);
  }

  /**
   * Whether a peer is known to have ended. Once the server has gone, only a peer on this node can
   * be checked, by its process id.
   */
  boolean isGone(int peer) {
    List<PeerInfo> peers = client.peerInfos();
    return client.hasLeft(peer)
        || (client.isServerGone() && peers.get(peer).hasExitedOnNodeOf(peers.get(rank)));
  }

  private void awaitCauseFromServer(Duration limit, BooleanSupplier stopEarly) {
    Uninterruptibles.until(
        () -> failure.get() != null || client.isServerGone() || stopEarly.getAsBoolean(), limit);
  }

  /** Leaves, but keeps listening to the server until {@link #awaitOthersLeaving} has returned. */
  public void leaveAndListen() {
    client.keepListening();
    client.leave(failure.get() != null);
  }

  /**
   * Returns whether every rank has closed its communicator, with no failure and within the limit.
   */
  public boolean awaitOthersLeaving(Duration limit) {
    BooleanSupplier known =
        () -> client.haveAllOthersLeft() || failure.get() != null || failedAfterLeaving;
    Uninterruptibles.until(() -> known.getAsBoolean() || client.isServerGone(), limit);
    if (client.isServerGone()) {
      Uninterruptibles.until(known, LAST_RANKS_TIMEOUT);
    }
    client.stopListening();
    return client.haveAllOthersLeft() && failure.get() == null;
  }

  /** Whether another rank in this process has yet to close its communicator. */
  public boolean hasOpenRankInProcess() {
    return client.peerInfos().stream()
        .anyMatch(peer ->
            peer.process() == BootstrapAddress.THIS_PROCESS
                && peer.rank() != rank
                && !client.hasLeft(peer.rank()));
  }
}
