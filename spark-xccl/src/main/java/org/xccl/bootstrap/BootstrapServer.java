package org.xccl.bootstrap;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.xccl.CommunicatorOptions;
import org.xccl.XcclException;
import org.xccl.transport.tcp.Connection;
import org.xccl.transport.tcp.Connector;
import org.xccl.transport.tcp.EventLoop;
import org.xccl.transport.tcp.Secret;

/**
 * The server that a unique id points to, in the process that made the id. Ranks exchange their
 * addresses through it, and then stay connected: it tells all of them at once when one dies, fails
 * or leaves. No user data passes through it. It ends when the last rank has gone, or soon after a
 * failure.
 */
public final class BootstrapServer {
  private static final Duration STATUS_TIMEOUT = Duration.ofSeconds(1);

  /** How long the server stays after a failure, to give the cause to ranks that join late. */
  private static final Duration LINGER = Duration.ofSeconds(5);

  private static final class Member {
    final ControlChannel channel;
    int rank = -1;
    String name = "";
    @Nullable List<String> contribution;
    @Nullable String activity;
    boolean left;

    Member(ControlChannel channel) {
      this.channel = channel;
    }
  }

  private final EventLoop loop;
  private final Map<Integer, Member> members = new TreeMap<>();

  /** The ranks that have yet to answer the present round of the {@link Heartbeat}. */
  private final Set<Integer> pinged = new HashSet<>();

  private int fewestFinishedLeases;
  private int size;
  private int contributions;
  private int connections;
  private boolean expired;
  private boolean diagnosingTimeout;
  private @Nullable Failure failure;

  private BootstrapServer() throws IOException {
    // If the loop crashes it closes every connection, which tells the ranks.
    loop =
        EventLoop.start(
            "bootstrap",
            crash ->
                System.getLogger(BootstrapServer.class.getName())
                    .log(System.Logger.Level.ERROR, "The bootstrap server failed", crash));
  }

  /**
   * Starts a bootstrap server. If its ranks do not come within the options' timeout, it ends by
   * itself.
   */
  public static BootstrapAddress open(CommunicatorOptions options) {
    try {
      InetAddress advertised =
          options.address().isPresent() ? options.address().get() : InetAddress.getLocalHost();
      Secret secret = Secret.random(options.encrypted());
      int port =
          new BootstrapServer().listen(options.bindAddress().orElse(advertised), secret, options);
      return new BootstrapAddress(
          new InetSocketAddress(advertised, port), BootstrapAddress.THIS_PROCESS, secret);
    } catch (IOException e) {
      throw new XcclException("Cannot make a unique id: " + e.getMessage(), e);
    }
  }

  private int listen(InetAddress address, Secret secret, CommunicatorOptions options)
      throws IOException {
    try {
      int port =
          new Connector(loop, secret)
              .listen(address, options, (header, connection) -> accept(connection));
      loop.execute(() ->
          loop.after(
              Collections.max(List.of(options.timeout(), options.startTimeout())), this::expire));
      return port;
    } catch (IOException e) {
      loop.close();
      throw e;
    }
  }

  private void accept(Connection connection) {
    Member member = new Member(new ControlChannel(connection));
    connections++;
    member.channel.read(loop, message -> handle(member, message), () -> disconnected(member));
  }

  private void handle(Member member, ControlMessage message) {
    if (message instanceof ControlMessage.Join join) {
      join(member, join.rank(), join.size(), join.name());
    } else if (member.rank < 0) {
      // It was refused, so it affects no rank. It still waits for an answer when it leaves.
      if (message instanceof ControlMessage.Leave) {
        member.channel.send(message);
      }
    } else if (message instanceof ControlMessage.AllGather allGather) {
      contribute(member, allGather.values());
    } else if (message instanceof ControlMessage.Fail fail) {
      fail(fail.failure());
    } else if (message instanceof ControlMessage.Timeout timeout) {
      diagnoseTimeout(member, timeout.description());
    } else if (message instanceof ControlMessage.Status status) {
      member.activity = status.activity();
    } else if (message instanceof ControlMessage.Leave) {
      leave(member, message);
    } else if (message instanceof ControlMessage.Ping) {
      pingAll();
    } else if (message instanceof ControlMessage.Pong pong) {
      pong(member, pong.finishedLeases());
    } else {
      throw new IllegalStateException("A rank sent " + message);
    }
  }

  private void join(Member member, int rank, int ranks, String name) {
    Member existing = members.get(rank);
    if (size > 0 && members.size() == size) {
      String message =
          "This unique id has been used. An id serves one communicator: make a new one.";
      member.channel.send(
          new ControlMessage.Fail(new Failure(Failure.Kind.MISMATCH, rank, message)));
      return;
    }
    if (size > 0 && ranks != size) {
      String first = members.values().iterator().next().name;
      fail(
          new Failure(
              Failure.Kind.MISMATCH,
              rank,
              "Ranks disagree on the rank count: "
                  + first
                  + " said "
                  + size
                  + ", "
                  + name
                  + " said "
                  + ranks
                  + "."));
    } else if (existing != null) {
      fail(
          new Failure(
              Failure.Kind.MISMATCH,
              rank,
              "Two callers joined as the same rank: " + existing.name + " and " + name + "."));
    } else {
      size = ranks;
      member.rank = rank;
      member.name = name;
      members.put(rank, member);
    }
    if (failure != null) {
      member.channel.send(new ControlMessage.Fail(failure));
    }
  }

  private void contribute(Member member, List<String> values) {
    member.contribution = values;
    if (++contributions == size && failure == null) {
      contributions = 0;
      List<String> table = new ArrayList<>();
      members.values().forEach(each -> table.addAll(requireNonNull(each.contribution)));
      sendToAll(new ControlMessage.AllGather(table));
    }
  }

  private void pingAll() {
    if (pinged.isEmpty()) {
      pinged.addAll(members.keySet());
      fewestFinishedLeases = Integer.MAX_VALUE;
      sendToAll(new ControlMessage.Ping());
    }
  }

  private void pong(Member member, int finishedLeases) {
    fewestFinishedLeases = Math.min(fewestFinishedLeases, finishedLeases);
    if (pinged.remove(member.rank) && pinged.isEmpty()) {
      sendToAll(new ControlMessage.Pong(fewestFinishedLeases));
    }
  }

  /** Tells the leaving rank last, since its process may then exit and end this server. */
  private void leave(Member member, ControlMessage message) {
    member.left = true;
    members.values().stream()
        .filter(other -> !other.equals(member))
        .forEach(other -> other.channel.send(message));
    member.channel.send(message);
  }

  /** A rank whose connection ends before it has left is dead, and every other rank is told. */
  private void disconnected(Member member) {
    connections--;
    if (member.rank >= 0 && !member.left) {
      member.left = true;
      fail(Failure.peerLost(member.rank, member.name));
    }
    closeIfUnused();
  }

  /** Finds out which ranks are late, and then fails every rank with that in the message. */
  private void diagnoseTimeout(Member waiter, String description) {
    if (diagnosingTimeout) {
      return;
    }
    diagnosingTimeout = true;
    if (members.size() < size) {
      List<String> absent =
          IntStream.range(0, size)
              .filter(rank -> !members.containsKey(rank))
              .mapToObj(rank -> "rank " + rank)
              .toList();
      fail(
          new Failure(
              Failure.Kind.TIMEOUT,
              waiter.rank,
              description + " Never came: " + abridge(absent, ", ") + "."));
      return;
    }
    sendToAll(new ControlMessage.StatusRequest());
    loop.after(
        STATUS_TIMEOUT,
        () ->
            fail(
                new Failure(
                    Failure.Kind.TIMEOUT, waiter.rank, description + describeLateRanks(waiter))));
  }

  private String describeLateRanks(Member waiter) {
    List<String> late = new ArrayList<>();
    for (Member member : members.values()) {
      if (member.left) {
        late.add(member.name + " has closed its communicator");
      } else if (member.activity == null) {
        late.add(member.name + " does not answer, so it is stopped or cut off");
      } else if (!member.activity.equals(waiter.activity)) {
        late.add(member.name + " is " + member.activity);
      }
    }
    return late.isEmpty()
        ? " Every rank is in that call, so a link between them is cut or the timeout is too short."
        : " Late: " + abridge(late, "; ") + ".";
  }

  private static String abridge(List<String> items, String separator) {
    int shown = Math.min(items.size(), 8);
    return String.join(separator, items.subList(0, shown))
        + (shown < items.size() ? separator + "and " + (items.size() - shown) + " more" : "");
  }

  private void fail(Failure first) {
    if (failure == null) {
      failure = first;
      sendToAll(new ControlMessage.Fail(first));
      loop.after(LINGER, loop::close); // a stopped process would never disconnect
    }
  }

  /** A rank that has left may still be listening, to learn how the others end. */
  private void sendToAll(ControlMessage message) {
    members.values().forEach(member -> member.channel.send(message));
  }

  private void expire() {
    expired = true;
    closeIfUnused();
  }

  private void closeIfUnused() {
    if (connections == 0 && (expired || (size > 0 && members.size() == size))) {
      loop.close();
    }
  }
}
