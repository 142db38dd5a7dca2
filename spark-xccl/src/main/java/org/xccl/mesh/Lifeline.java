package org.xccl.mesh;

import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.XcclPeerLostException;
import org.xccl.common.Durations;
import org.xccl.common.Uninterruptibles;

/**
 * A rank's connection to the {@link BootstrapServer}. It holds the communicator's failure, and
 * makes sure that all ranks report the same first cause.
 */
public final class Lifeline {
  /** How long a rank waits for the hub's account of a problem before it gives its own. */
  private static final Duration VERDICT_TIME = Duration.ofSeconds(1);

  private static final Duration ROLL_CALL_TIME = Duration.ofSeconds(3);

  /**
   * How long the last ranks get to finish once the hub has gone, and can no longer tell of them.
   */
  private static final Duration LAST_RANKS_TIME = Duration.ofSeconds(5);

  private final int rank;
  private final String name;
  private final Heartbeat heartbeat;
  private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();
  private final Queue<List<String>> tables = new ConcurrentLinkedQueue<>();
  private final Set<Integer> left = ConcurrentHashMap.newKeySet();
  private final CountDownLatch dismissed = new CountDownLatch(1);
  private volatile @Nullable ControlChannel hub;
  private volatile @Nullable InetAddress localAddress;
  private volatile List<PeerInfo> peerInfos = List.of();
  private volatile boolean joined;
  private volatile boolean hubGone;
  private volatile boolean leaving;
  private volatile boolean failedAfterLeaving;

  /** Unfinished while a rank that has left still listens to the hub. */
  private volatile CompletableFuture<?> listening = CompletableFuture.completedFuture(null);

  private volatile Supplier<String> activity = () -> "joining";
  private volatile Runnable onFailure = () -> {};

  Lifeline(int rank, String name) {
    this.rank = rank;
    this.name = name;
    heartbeat = new Heartbeat(rank, this::send);
  }

  static Failure death(int rank, String name) {
    return new Failure(
        Failure.Kind.PEER_LOST,
        rank,
        "Lost " + name + ": its process ended, or its connection broke.");
  }

  void connect(EventLoop loop, Connector connector, BootstrapAddress bootstrapAddress, int size) {
    connector.dial(
        bootstrapAddress.hub(),
        new ConnectionHeader(ConnectionHeader.Channel.HUB, rank, ConnectionHeader.HUB),
        connection -> {
          ControlChannel channel = new ControlChannel(connection);
          channel.send(
              new ControlMessage(ControlMessage.Kind.JOIN, rank, Integer.toString(size), name));
          hub = channel;
          localAddress = connection.socket().socket().getLocalAddress();
          channel.read(loop, this::handle, () -> hubEnded(bootstrapAddress.hubProcess()));
        },
        e ->
            fail(
                Failure.Kind.PEER_LOST,
                name
                    + " cannot reach the maker of its unique id at "
                    + bootstrapAddress.hub()
                    + " ("
                    + e.getMessage()
                    + "). The id has been used or has expired, that process has ended, or the"
                    + " address is not reachable from here.",
                e));
  }

  private void handle(ControlMessage note) {
    switch (note.kind()) {
      case SHARE -> tables.add(note.words());
      case FAIL -> record(Failure.of(note));
      case ROLL_CALL ->
          send(new ControlMessage(ControlMessage.Kind.ACTIVITY, rank, activity.get()));
      case PING -> heartbeat.answerPing();
      case PONG -> heartbeat.allAnswered(Integer.parseInt(note.words().get(0)));
      case LEAVE -> {
        left.add(note.rank());
        if (note.rank() == rank) {
          dismissed.countDown();
        }
      }
      case JOIN, TIMEOUT, ACTIVITY ->
          throw new IllegalStateException("The hub sent " + note.kind());
    }
  }

  /** The hub lives in some process. If an open rank lived there too, that rank is dead. */
  private void hubEnded(long hubProcess) {
    for (PeerInfo peerInfo : peerInfos) {
      if (peerInfo.process() == hubProcess && !left.contains(peerInfo.rank())) {
        record(death(peerInfo.rank(), peerInfo.name()));
      }
    }
    if (!joined) {
      record(death(rank, "the maker of the unique id"));
    }
    hubGone = true;
    dismissed.countDown();
  }

  /** The address from which this rank reached the hub; null until it has. */
  @Nullable InetAddress localAddress() {
    return localAddress;
  }

  void share(List<String> words) {
    send(new ControlMessage(ControlMessage.Kind.SHARE, rank, words));
  }

  @Nullable List<String> pollTable() {
    return tables.poll();
  }

  void know(List<PeerInfo> everyone) {
    peerInfos = everyone;
  }

  void markJoined() {
    joined = true;
  }

  /** How errors name a rank. */
  public String nameOf(int someRank) {
    return someRank == rank
        ? name
        : someRank < peerInfos.size() ? peerInfos.get(someRank).name() : "rank " + someRank;
  }

  public String name() {
    return name;
  }

  public Heartbeat heartbeat() {
    return heartbeat;
  }

  /** The name, to start a sentence. */
  public String capitalisedName() {
    return "R" + name.substring(1);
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
  public boolean isWhole() {
    return failure.get() == null && left.isEmpty() && !hubGone;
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
      send(mine.toNote());
    }
    return record(mine).toException();
  }

  private Failure record(Failure candidate) {
    if (dismissed.getCount() == 0 && leaving) {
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

  /** Reports a passed deadline, after asking the hub who is late. */
  XcclException timeOut(Duration waited, @Nullable Link awaited) {
    String complaint =
        "Timed out: "
            + name
            + " waited "
            + Durations.spell(waited)
            + (awaited == null ? "" : " for " + nameOf(awaited.peer()))
            + " while "
            + activity.get()
            + ".";
    send(new ControlMessage(ControlMessage.Kind.TIMEOUT, rank, complaint));
    awaitVerdict(ROLL_CALL_TIME, () -> hub == null);
    return fail(
        Failure.Kind.TIMEOUT,
        complaint + " The process that made the unique id" + hubRank() + " does not answer.",
        null);
  }

  private String hubRank() {
    return peerInfos.stream()
        .filter(PeerInfo::hostsHub)
        .findFirst()
        .map(peerInfo -> ", that of " + peerInfo.name() + ",")
        .orElse("");
  }

  /** Reports that nothing more will come from a peer, with the reason if the hub knows it. */
  XcclException lose(int peer, @Nullable IOException cause) {
    awaitVerdict(VERDICT_TIME, () -> left.contains(peer));
    if (left.contains(peer)) {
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
    if (thrown instanceof LinkClosedException broken) {
      return broken.escalate();
    }
    if (thrown instanceof XcclException) {
      // A backend may see the effect of a peer's end a moment before the hub tells of its cause.
      awaitVerdict(Duration.ofMillis(200), () -> false);
    }
    boolean ours = thrown instanceof XcclException || thrown instanceof IOException;
    return fail(
        thrown instanceof XcclPeerLostException ? Failure.Kind.PEER_LOST : Failure.Kind.BACKEND,
        capitalisedName() + " " + verb + ": " + (ours ? thrown.getMessage() : thrown),
        thrown);
  }

  /** Whether a peer is known to have ended. Without a hub, a process on this host can be asked. */
  boolean isGone(int peer) {
    return left.contains(peer)
        || (hubGone && peerInfos.get(peer).hasExitedBeside(peerInfos.get(rank)));
  }

  private void awaitVerdict(Duration patience, BooleanSupplier settled) {
    Uninterruptibles.until(
        () -> failure.get() != null || hubGone || settled.getAsBoolean(), patience);
  }

  /** Says goodbye, and waits until the other ranks have been told that this is no crash. */
  void leave() {
    if (hub != null && !leaving) {
      leaving = true;
      send(new ControlMessage(ControlMessage.Kind.LEAVE, rank));
      Uninterruptibles.uninterruptibly(
          dismissed, failure.get() == null ? ROLL_CALL_TIME : Duration.ofMillis(100));
    }
  }

  /** Leaves, but keeps listening to the hub until {@link #awaitOthersLeaving} has returned. */
  public void leaveAndListen() {
    listening = new CompletableFuture<>();
    leave();
  }

  /**
   * Returns whether every rank has closed its communicator, with no failure and within the limit.
   */
  public boolean awaitOthersLeaving(Duration limit) {
    BooleanSupplier known = () -> haveOthersLeft() || failure.get() != null || failedAfterLeaving;
    Uninterruptibles.until(() -> known.getAsBoolean() || hubGone, limit);
    if (hubGone) {
      Uninterruptibles.until(known, LAST_RANKS_TIME);
    }
    listening.complete(null);
    return haveOthersLeft() && failure.get() == null;
  }

  private boolean haveOthersLeft() {
    return left.size() - (left.contains(rank) ? 1 : 0) == peerInfos.size() - 1;
  }

  /** Whether another rank in this process has yet to close its communicator. */
  public boolean hasOpenRankInProcess() {
    return peerInfos.stream()
        .anyMatch(
            peerInfo ->
                peerInfo.process() == BootstrapAddress.THIS_PROCESS
                    && peerInfo.rank() != rank
                    && !left.contains(peerInfo.rank()));
  }

  /** Closes the loop's channels: the hub's once nothing listens to it, and all others now. */
  void disconnect(EventLoop loop) {
    ControlChannel channel = hub;
    if (channel != null && !listening.isDone()) {
      loop.closeAllBut(channel.connection().socket());
    }
    var unused = listening.thenRun(loop::close);
  }

  private void send(ControlMessage note) {
    ControlChannel channel = hub;
    if (channel != null) {
      channel.send(note);
    }
  }
}
