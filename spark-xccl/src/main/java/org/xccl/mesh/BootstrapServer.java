package org.xccl.mesh;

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

/**
 * The meeting point behind a unique id, in the process that made the id. Ranks swap their addresses
 * through it, and then stay connected: it tells all of them at once when one dies, fails or leaves.
 * No user data passes through it. It ends when the last rank has gone, or soon after a failure.
 */
public final class BootstrapServer {
  private static final Duration ROLL_CALL_TIME = Duration.ofSeconds(1);

  /** How long a failed hub stays to give latecomers the cause. */
  private static final Duration LINGER = Duration.ofSeconds(5);

  private static final class Member {
    final ControlChannel channel;
    int rank = -1;
    String name = "";
    @Nullable List<String> share;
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
  private int shares;
  private int connections;
  private boolean expired;
  private boolean callingRoll;
  private @Nullable Failure failure;

  private BootstrapServer() throws IOException {
    // If the loop crashes it closes every connection, which tells the ranks.
    loop =
        EventLoop.start(
            "hub",
            crash ->
                System.getLogger(BootstrapServer.class.getName())
                    .log(System.Logger.Level.ERROR, "The hub failed", crash));
  }

  /** Starts a hub. If its ranks do not come within the options' timeout, it ends by itself. */
  public static BootstrapAddress open(CommunicatorOptions options) {
    try {
      InetAddress advertised =
          options.address().isPresent() ? options.address().get() : InetAddress.getLocalHost();
      Secret secret = BootstrapAddress.newSecret(options.encrypted());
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
              .listen(address, options, (connectionHeader, connection) -> admit(connection));
      loop.execute(
          () ->
              loop.after(
                  Collections.max(List.of(options.timeout(), options.startTimeout())),
                  this::expire));
      return port;
    } catch (IOException e) {
      loop.close();
      throw e;
    }
  }

  private void admit(Connection connection) {
    Member member = new Member(new ControlChannel(connection));
    connections++;
    member.channel.read(loop, note -> handle(member, note), () -> hangUp(member));
  }

  private void handle(Member member, ControlMessage note) {
    if (member.rank < 0 && note.kind() != ControlMessage.Kind.JOIN) {
      if (note.kind() == ControlMessage.Kind.LEAVE) {
        member.channel.send(note);
      }
      return;
    }
    switch (note.kind()) {
      case JOIN ->
          join(member, note.rank(), Integer.parseInt(note.words().get(0)), note.words().get(1));
      case SHARE -> share(member, note.words());
      case FAIL -> fail(Failure.of(note));
      case TIMEOUT -> callRoll(member, note.words().get(0));
      case ACTIVITY -> member.activity = note.words().get(0);
      case ROLL_CALL -> throw new IllegalStateException("A rank sent " + note.kind());
      case LEAVE -> leave(member, note);
      case PING -> pingAll();
      case PONG -> pong(member, Integer.parseInt(note.words().get(0)));
    }
  }

  private void join(Member member, int rank, int ranks, String name) {
    Member rival = members.get(rank);
    if (size > 0 && members.size() == size) {
      String message =
          "This unique id has been used. An id serves one communicator: make a new one.";
      member.channel.send(new Failure(Failure.Kind.MISMATCH, rank, message).toNote());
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
    } else if (rival != null) {
      fail(
          new Failure(
              Failure.Kind.MISMATCH,
              rank,
              "Two callers joined as the same rank: " + rival.name + " and " + name + "."));
    } else {
      size = ranks;
      member.rank = rank;
      member.name = name;
      members.put(rank, member);
    }
    if (failure != null) {
      member.channel.send(failure.toNote());
    }
  }

  private void share(Member member, List<String> words) {
    member.share = words;
    if (++shares == size && failure == null) {
      shares = 0;
      List<String> table = new ArrayList<>();
      members.values().forEach(each -> table.addAll(requireNonNull(each.share)));
      tellAll(new ControlMessage(ControlMessage.Kind.SHARE, ConnectionHeader.HUB, table));
    }
  }

  private void pingAll() {
    if (pinged.isEmpty()) {
      pinged.addAll(members.keySet());
      fewestFinishedLeases = Integer.MAX_VALUE;
      tellAll(new ControlMessage(ControlMessage.Kind.PING, ConnectionHeader.HUB));
    }
  }

  private void pong(Member member, int finishedLeases) {
    fewestFinishedLeases = Math.min(fewestFinishedLeases, finishedLeases);
    if (pinged.remove(member.rank) && pinged.isEmpty()) {
      tellAll(
          new ControlMessage(
              ControlMessage.Kind.PONG,
              ConnectionHeader.HUB,
              Integer.toString(fewestFinishedLeases)));
    }
  }

  /** The leaver hears last: its process may exit then, and take this hub with it. */
  private void leave(Member member, ControlMessage note) {
    member.left = true;
    members.values().stream()
        .filter(other -> !other.equals(member))
        .forEach(other -> other.channel.send(note));
    member.channel.send(note);
  }

  private void hangUp(Member member) {
    connections--;
    if (member.rank >= 0 && !member.left) {
      member.left = true;
      fail(Lifeline.death(member.rank, member.name));
    }
    closeIfUnused();
  }

  private void callRoll(Member waiter, String complaint) {
    if (callingRoll) {
      return;
    }
    callingRoll = true;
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
              complaint + " Never came: " + abridge(absent, ", ") + "."));
      return;
    }
    tellAll(new ControlMessage(ControlMessage.Kind.ROLL_CALL, ConnectionHeader.HUB));
    loop.after(
        ROLL_CALL_TIME,
        () -> fail(new Failure(Failure.Kind.TIMEOUT, waiter.rank, complaint + lateness(waiter))));
  }

  private String lateness(Member waiter) {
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
      tellAll(first.toNote());
      loop.after(LINGER, loop::close); // a stopped rank would never hang up
    }
  }

  /** A rank that has left may still be listening, to learn how the others end. */
  private void tellAll(ControlMessage note) {
    members.values().forEach(member -> member.channel.send(note));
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
