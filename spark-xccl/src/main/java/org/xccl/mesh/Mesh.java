package org.xccl.mesh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.xccl.CommunicatorOptions;
import org.xccl.XcclException;
import org.xccl.memory.SharedFile;

/** One rank's links to all the others: shared memory where two can share it, and TCP elsewhere. */
public final class Mesh {
  private final int rank;
  private final int size;
  private final boolean encrypted;
  private final JoinQuota.Permit permit;
  private final Lifeline lifeline;
  private final Watch watch;
  private final EventLoop loop;
  private final Connector connector;
  private final PeerMemory peerMemory;

  // Peers may dial as soon as they have the table, so the loop's thread makes links too.
  private final AtomicReferenceArray<@Nullable Link> data;
  private final AtomicReferenceArray<@Nullable Link> callsTo;
  private final AtomicReferenceArray<@Nullable Link> callsFrom;

  private List<PeerInfo> peerInfos = List.of();
  private List<List<Integer>> nodes = List.of();
  private List<List<Integer>> islands = List.of();
  private @Nullable ShmRegion segments;
  private TcpLink.@Nullable Staging staging;

  private Mesh(
      BootstrapAddress bootstrapAddress,
      int size,
      int rank,
      CommunicatorOptions options,
      Lifeline lifeline,
      JoinQuota.Permit permit)
      throws IOException {
    this.rank = rank;
    this.size = size;
    encrypted = bootstrapAddress.secret().encrypts();
    this.lifeline = lifeline;
    this.permit = permit;
    watch = new Watch(lifeline, options.startTimeout(), options.cancelled());
    loop =
        EventLoop.start(
            "rank-" + rank,
            crash ->
                lifeline.fail(
                    Failure.Kind.BACKEND,
                    "The network thread of " + lifeline.name() + " failed: " + crash,
                    crash));
    connector = new Connector(loop, bootstrapAddress.secret());
    peerMemory = new PeerMemory(size, lifeline);
    data = new AtomicReferenceArray<>(size);
    callsTo = new AtomicReferenceArray<>(size);
    callsFrom = new AtomicReferenceArray<>(size);
  }

  /** Starts to join. The caller must {@link #meet} next, and {@link #close} whatever happens. */
  public static Mesh open(
      BootstrapAddress bootstrapAddress, int size, int rank, CommunicatorOptions options) {
    Lifeline lifeline =
        new Lifeline(
            rank, "rank " + rank + options.label().map(label -> " (" + label + ")").orElse(""));
    JoinQuota.Permit permit = JoinQuota.acquire(bootstrapAddress, size, lifeline.capitalisedName());
    try {
      Mesh mesh = new Mesh(bootstrapAddress, size, rank, options, lifeline, permit);
      mesh.lifeline.connect(mesh.loop, mesh.connector, bootstrapAddress, size);
      return mesh;
    } catch (IOException e) {
      permit.release();
      throw new XcclException("Rank " + rank + " cannot open a socket: " + e.getMessage(), e);
    }
  }

  /** Waits until this rank is connected to the hub, so that its failures reach the others. */
  public InetAddress awaitHub() {
    return await(lifeline::localAddress);
  }

  /** Swaps cards with every rank, and sets up shared memory. */
  public void meet(BootstrapAddress bootstrapAddress, CommunicatorOptions options)
      throws IOException {
    InetAddress address = options.address().orElse(awaitHub());
    permit.check();
    int port = connector.listen(options.bindAddress().orElse(address), options, this::accepted);
    PeerInfo mine =
        new PeerInfo(
            rank,
            lifeline.name(),
            options.host().orElse(address.getHostAddress()),
            options.sharedMemory() ? SharedFile.realm().orElse("") : "",
            ProcessHandle.current().pid(),
            BootstrapAddress.THIS_PROCESS,
            BootstrapAddress.THIS_PROCESS == bootstrapAddress.hubProcess(),
            new InetSocketAddress(address, port));
    List<List<String>> table = gather(mine.toWords());
    peerInfos =
        IntStream.range(0, size).mapToObj(peer -> PeerInfo.of(peer, table.get(peer))).toList();
    lifeline.know(peerInfos);
    // Ranks that only claim different hosts still compete for one machine's cores.
    watch.shareCoresWith(
        (int)
            peerInfos.stream()
                .filter(peerInfo -> peerInfo.address().getAddress().equals(address))
                .count());
    shareMemory();
    lifeline.markJoined();
  }

  /** A host's ranks share memory only if every one of them can; otherwise each is an island. */
  private void shareMemory() {
    nodes = groupBy(PeerInfo::node);
    List<Integer> local = node();
    ShmRegion candidate = new ShmRegion(local.size(), local.indexOf(rank));
    segments = candidate;
    long[] words = new long[SharedFile.Handle.LONGS];
    boolean works = local.size() > 1 && attempt(() -> candidate.create().write(words, 0));
    List<List<String>> handles = gather(Arrays.stream(words).mapToObj(Long::toString).toList());
    for (int i = 0; works && i < local.size(); i++) {
      int index = i;
      long[] theirs = handles.get(local.get(i)).stream().mapToLong(Long::parseLong).toArray();
      works = attempt(() -> candidate.attach(index, SharedFile.Handle.read(theirs, 0)));
    }
    List<List<String>> verdicts = gather(List.of(Boolean.toString(works)));
    Set<List<Object>> failed =
        peerInfos.stream()
            .filter(peerInfo -> !Boolean.parseBoolean(verdicts.get(peerInfo.rank()).get(0)))
            .map(PeerInfo::node)
            .collect(Collectors.toSet());
    islands =
        groupBy(peerInfo -> failed.contains(peerInfo.node()) ? peerInfo.rank() : peerInfo.node());
    if (island().size() == 1) {
      candidate.close();
      return;
    }
    candidate.closeDescriptor();
    for (int i = 0; i < local.size(); i++) {
      int peer = local.get(i);
      if (peer != rank) {
        data.set(
            peer, candidate.link(i, peer, ConnectionHeader.Channel.DATA, peerMemory, lifeline));
        callsTo.set(
            peer, candidate.link(i, peer, ConnectionHeader.Channel.CALLS, peerMemory, lifeline));
        callsFrom.set(peer, callsTo.get(peer));
      }
    }
  }

  /** Groups the ranks that have equal keys, in the order of the groups' first ranks. */
  private List<List<Integer>> groupBy(Function<PeerInfo, Object> key) {
    Map<Object, List<Integer>> groups = new LinkedHashMap<>();
    for (PeerInfo peerInfo : peerInfos) {
      groups.computeIfAbsent(key.apply(peerInfo), absent -> new ArrayList<>()).add(peerInfo.rank());
    }
    return groups.values().stream().map(List::copyOf).toList();
  }

  private List<Integer> ownGroup(List<List<Integer>> groups) {
    return groups.stream().filter(group -> group.contains(rank)).findFirst().orElseThrow();
  }

  private interface FileStep {
    void run() throws IOException;
  }

  private boolean attempt(FileStep step) {
    try {
      step.run();
      return true;
    } catch (IOException e) {
      System.getLogger(Mesh.class.getName())
          .log(
              System.Logger.Level.INFO,
              "{0} uses TCP, not shared memory: {1}",
              lifeline.name(),
              e.toString());
      return false;
    }
  }

  /** Gives every rank's words, of which each has the same number. */
  public List<List<String>> gather(List<String> words) {
    lifeline.share(words);
    List<String> table = await(lifeline::pollTable);
    return IntStream.range(0, size)
        .mapToObj(peer -> table.subList(peer * words.size(), (peer + 1) * words.size()))
        .toList();
  }

  private <T> T await(Supplier<@Nullable T> poll) {
    watch.progressed();
    T value;
    while ((value = poll.get()) == null) {
      if (peerInfos.isEmpty()) {
        watch.shareCoresWith(permit.ranksInProcess()); // the host's other ranks are not yet known
      }
      try {
        watch.idle(null);
      } catch (XcclException e) {
        // A failure that came after the answer belongs to the next call.
        if ((value = poll.get()) == null) {
          throw e;
        }
        break;
      }
    }
    return value;
  }

  private void accepted(ConnectionHeader connectionHeader, Connection connection) {
    Link link =
        connectionHeader.to() != rank
                || connectionHeader.from() < 0
                || connectionHeader.from() >= size
            ? null
            : connectionHeader.channel() == ConnectionHeader.Channel.DATA
                ? data(connectionHeader.from())
                : callsFrom(connectionHeader.from());
    if (link instanceof TcpLink tcp && !tcp.isConnected()) {
      tcp.connected(connection);
    } else {
      connection.close();
    }
  }

  /** The link for user data, in both directions. The lower rank dials. */
  public Link data(int peer) {
    Link link = data.get(peer);
    return link != null ? link : addTcp(data, peer, ConnectionHeader.Channel.DATA, rank < peer);
  }

  /** The link on which this rank announces its calls to a peer. */
  public Link callsTo(int peer) {
    Link link = callsTo.get(peer);
    return link != null ? link : addTcp(callsTo, peer, ConnectionHeader.Channel.CALLS, true);
  }

  /** The link on which a peer announces its calls to this rank. */
  public Link callsFrom(int peer) {
    Link link = callsFrom.get(peer);
    return link != null ? link : addTcp(callsFrom, peer, ConnectionHeader.Channel.CALLS, false);
  }

  /** Whether a peer can have announced anything yet. */
  public boolean hasCallsFrom(int peer) {
    return callsFrom.get(peer) != null;
  }

  private Link addTcp(
      AtomicReferenceArray<@Nullable Link> links,
      int peer,
      ConnectionHeader.Channel channel,
      boolean dials) {
    Consumer<TcpLink> dial =
        link ->
            connector.dial(
                peerInfos.get(peer).address(),
                new ConnectionHeader(channel, rank, peer),
                link::connected,
                link::failed);
    links.compareAndSet(
        peer, null, new TcpLink(peer, lifeline, this::staging, dials ? dial : null));
    return requireNonNull(links.get(peer));
  }

  private TcpLink.Staging staging() {
    if (staging == null) {
      staging = new TcpLink.Staging();
    }
    return staging;
  }

  public int rank() {
    return rank;
  }

  public int size() {
    return size;
  }

  /** Whether the TCP links use TLS. */
  public boolean isEncrypted() {
    return encrypted;
  }

  public List<PeerInfo> peerInfos() {
    return peerInfos;
  }

  /**
   * The groups of ranks that try to share memory, each in rank order, ordered by their first ranks.
   * They depend on where the ranks are, and not on the room in {@code /dev/shm}.
   */
  public List<List<Integer>> nodes() {
    return nodes;
  }

  /** The node that holds this rank. */
  public List<Integer> node() {
    return ownGroup(nodes);
  }

  /**
   * The groups that do share memory: the {@link #nodes}, or single ranks where a node could not.
   */
  public List<List<Integer>> islands() {
    return islands;
  }

  /** The group that holds this rank. */
  public List<Integer> island() {
    return ownGroup(islands);
  }

  /** This rank's place among the ranks of its host. */
  public int localRank() {
    String host = peerInfos.get(rank).host();
    return (int)
        peerInfos.stream().limit(rank).filter(peerInfo -> peerInfo.host().equals(host)).count();
  }

  public PeerMemory peerMemory() {
    return peerMemory;
  }

  public Lifeline lifeline() {
    return lifeline;
  }

  /** Whether every rank has the same address. */
  public boolean isOnOneHost() {
    return peerInfos.stream().map(peerInfo -> peerInfo.address().getAddress()).distinct().count()
        == 1;
  }

  public Watch watch() {
    return watch;
  }

  /** No other thread may be using a link. */
  public void close() {
    permit.release();
    lifeline.leave();
    lifeline.disconnect(loop);
    peerMemory.close();
    if (segments != null) {
      segments.close();
    }
    if (staging != null) {
      staging.close();
    }
  }
}
