package org.xccl.bootstrap;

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
import org.jspecify.annotations.Nullable;
import org.xccl.common.Uninterruptibles;
import org.xccl.transport.Channel;
import org.xccl.transport.tcp.ConnectionHeader;
import org.xccl.transport.tcp.Connector;
import org.xccl.transport.tcp.EventLoop;

/**
 * A rank's connection to the {@link BootstrapServer}, and what it has learned there about the other
 * ranks: who they are, and which have left.
 */
final class BootstrapClient {
  private static final Duration LEAVE_TIMEOUT = Duration.ofSeconds(3);
  private static final Duration LEAVE_TIMEOUT_AFTER_FAILURE = Duration.ofMillis(100);

  /** Hears of everything that bears on failures, on the event loop's thread. */
  interface Listener {
    void connectFailed(IOException cause);

    /** Any message but an all-gather's result or a rank's leaving. */
    void received(ControlMessage message);

    /** The connection has ended. {@link BootstrapClient#isServerGone} becomes true after this. */
    void disconnected();
  }

  private final int rank;
  private final BootstrapAddress address;
  private final Queue<List<String>> allGatherResults = new ConcurrentLinkedQueue<>();
  private final Set<Integer> left = ConcurrentHashMap.newKeySet();

  /** Opens when the server has confirmed this rank's leaving, or has gone. */
  private final CountDownLatch leaveConfirmed = new CountDownLatch(1);

  private volatile @Nullable ControlChannel server;
  private volatile @Nullable InetAddress localAddress;
  private volatile List<PeerInfo> peerInfos = List.of();
  private volatile boolean serverGone;
  private volatile boolean leaving;

  /** Incomplete while a rank that has left still listens to the server. */
  private volatile CompletableFuture<?> listening = CompletableFuture.completedFuture(null);

  BootstrapClient(int rank, BootstrapAddress address) {
    this.rank = rank;
    this.address = address;
  }

  /** Starts to connect and join, and returns at once. */
  void connect(EventLoop loop, Connector connector, ControlMessage.Join join, Listener listener) {
    connector.connect(
        address.server(),
        new ConnectionHeader(Channel.BOOTSTRAP, rank, ConnectionHeader.BOOTSTRAP_SERVER),
        connection -> {
          ControlChannel channel = new ControlChannel(connection);
          channel.send(join);
          server = channel;
          localAddress = connection.socket().socket().getLocalAddress();
          channel.read(loop, message -> handle(message, listener), () -> disconnected(listener));
        },
        listener::connectFailed);
  }

  private void handle(ControlMessage message, Listener listener) {
    if (message instanceof ControlMessage.AllGather result) {
      allGatherResults.add(result.values());
    } else if (message instanceof ControlMessage.Leave leave) {
      left.add(leave.rank());
      if (leave.rank() == rank) {
        leaveConfirmed.countDown();
      }
    } else {
      listener.received(message);
    }
  }

  private void disconnected(Listener listener) {
    listener.disconnected();
    serverGone = true;
    leaveConfirmed.countDown();
  }

  /** Does nothing before the connection has been made. */
  void send(ControlMessage message) {
    ControlChannel channel = server;
    if (channel != null) {
      channel.send(message);
    }
  }

  @Nullable List<String> pollAllGatherResult() {
    return allGatherResults.poll();
  }

  BootstrapAddress address() {
    return address;
  }

  /** The address from which this rank reached the server; null until it has. */
  @Nullable InetAddress localAddress() {
    return localAddress;
  }

  boolean hasConnected() {
    return server != null;
  }

  boolean isServerGone() {
    return serverGone;
  }

  /** One for each rank, or none until the ranks have exchanged them. */
  List<PeerInfo> peerInfos() {
    return peerInfos;
  }

  void setPeerInfos(List<PeerInfo> ofEveryRank) {
    peerInfos = ofEveryRank;
  }

  /** Whether a rank has closed its communicator. */
  boolean hasLeft(int someRank) {
    return left.contains(someRank);
  }

  boolean hasAnyRankLeft() {
    return !left.isEmpty();
  }

  boolean haveAllOthersLeft() {
    return left.size() - (left.contains(rank) ? 1 : 0) == peerInfos.size() - 1;
  }

  /** Says that this rank is closing, and waits until the other ranks know that it did not crash. */
  void leave(boolean afterFailure) {
    if (server != null && !leaving) {
      leaving = true;
      send(new ControlMessage.Leave(rank));
      Uninterruptibles.uninterruptibly(
          leaveConfirmed, afterFailure ? LEAVE_TIMEOUT_AFTER_FAILURE : LEAVE_TIMEOUT);
    }
  }

  boolean hasFinishedLeaving() {
    return leaveConfirmed.getCount() == 0 && leaving;
  }

  /** Keeps the connection open past {@link #disconnect}, until {@link #stopListening}. */
  void keepListening() {
    listening = new CompletableFuture<>();
  }

  void stopListening() {
    listening.complete(null);
  }

  /** Closes the loop's channels: the server's once nothing listens to it, and all others now. */
  void disconnect(EventLoop loop) {
    ControlChannel channel = server;
    if (channel != null && !listening.isDone()) {
      loop.closeAllBut(channel.connection().socket());
    }
    var unused = listening.thenRun(loop::close);
  }
}
