package org.xccl.bootstrap;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.xccl.CommunicatorOptions;
import org.xccl.XcclException;
import org.xccl.memory.SharedFile;
import org.xccl.transport.IdleStrategy;
import org.xccl.transport.ProgressTask;
import org.xccl.transport.Transport;
import org.xccl.transport.shm.PeerMemory;
import org.xccl.transport.tcp.Connector;
import org.xccl.transport.tcp.EventLoop;
import org.xccl.transport.tcp.TcpLinkFactory;

/**
 * Joins one rank to the others, step by step, and owns what that opens until the rank closes. The
 * steps are the constructor, {@link #awaitServer} and {@link #connectPeers}.
 */
public final class Bootstrap {
  private final int rank;
  private final int size;
  private final BootstrapClient client;
  private final FailureDetector failureDetector;
  private final JoinQuota.Permit permit;
  private final Deadline deadline;
  private final IdleStrategy idleStrategy;
  private final EventLoop loop;
  private final TcpLinkFactory tcp;
  private final Transport transport;
  private final PeerMemory peerMemory;
  private @Nullable ShmSetup shm;
  private Set<List<Object>> nodesOnTcp = Set.of();

  /** Starts to connect to the server. The caller must {@link #close} it, whatever happens. */
  public Bootstrap(BootstrapAddress address, int size, int rank, CommunicatorOptions options) {
    this.rank = rank;
    this.size = size;
    String name = "rank " + rank + options.label().map(label -> " (" + label + ")").orElse("");
    client = new BootstrapClient(rank, address);
    failureDetector = new FailureDetector(rank, name, client);
    deadline = new Deadline(failureDetector, options.startTimeout(), options.cancelled());
    idleStrategy = new IdleStrategy(deadline);
    permit = JoinQuota.acquire(address, size, failureDetector.capitalisedName());
    try {
      loop =
          EventLoop.start(
              "rank-" + rank,
              crash ->
                  failureDetector.fail(
                      Failure.Kind.BACKEND,
                      "The network thread of " + name + " failed: " + crash,
                      crash));
    } catch (IOException e) {
      permit.release();
      throw new XcclException("Rank " + rank + " cannot open a socket: " + e.getMessage(), e);
    }
    Connector connector = new Connector(loop, address.secret());
    tcp = new TcpLinkFactory(rank, connector, peer -> client.peerInfos().get(peer).address());
    transport = new Transport(rank, size, tcp, idleStrategy);
    peerMemory = new PeerMemory(size);
    client.connect(
        loop,
        connector,
        new ControlMessage.Join(rank, size, name),
        failureDetector.new ServerListener());
  }

  /**
   * Waits until this rank is connected to the server, so that its failures reach the others.
   * Returns the local address of that connection.
   */
  public InetAddress awaitServer() {
    return await(client::localAddress);
  }

  /** Listens for peers, exchanges a {@link PeerInfo} with every rank, and sets up shared memory. */
  public void connectPeers(CommunicatorOptions options) throws IOException {
    InetAddress address = options.address().orElse(awaitServer());
    permit.check();
    int port = tcp.listen(options.bindAddress().orElse(address), options, transport);
    PeerInfo mine =
        new PeerInfo(
            rank,
            failureDetector.name(),
            options.host().orElse(address.getHostAddress()),
            options.sharedMemory() ? SharedFile.shmDomain().orElse("") : "",
            ProcessHandle.current().pid(),
            BootstrapAddress.THIS_PROCESS,
            BootstrapAddress.THIS_PROCESS == client.address().serverProcess(),
            new InetSocketAddress(address, port));
    List<List<String>> fields = allGather(mine.toFields());
    List<PeerInfo> peers =
        IntStream.range(0, size).mapToObj(peer -> PeerInfo.of(peer, fields.get(peer))).toList();
    client.setPeerInfos(peers);
    // Count by address: ranks that only claim different hosts still compete for the same cores.
    idleStrategy.shareCoresWith(
        (int) peers.stream().filter(peer -> peer.address().getAddress().equals(address)).count());
    shm = new ShmSetup(rank, peers);
    nodesOnTcp = shm.run(this::allGather, transport, peerMemory);
    failureDetector.markJoined();
  }

  /**
   * Gives every rank's values in rank order, through the server. Every rank must pass the same
   * number of them.
   */
  public List<List<String>> allGather(List<String> values) {
    client.send(new ControlMessage.AllGather(values));
    List<String> all = await(client::pollAllGatherResult);
    return IntStream.range(0, size)
        .mapToObj(peer -> all.subList(peer * values.size(), (peer + 1) * values.size()))
        .toList();
  }

  private <T> T await(Supplier<@Nullable T> poll) {
    idleStrategy.progressed();
    T value;
    while ((value = poll.get()) == null) {
      if (client.peerInfos().isEmpty()) {
        // The host's other processes are not known yet, so count this one's ranks.
        idleStrategy.shareCoresWith(permit.ranksInProcess());
      }
      try {
        idleStrategy.idle(null);
      } catch (XcclException e) {
        // If the answer arrived before the failure, this wait succeeds and the next call fails.
        if ((value = poll.get()) == null) {
          throw e;
        }
        break;
      }
    }
    return value;
  }

  /** Has every later wait advance this task, and check its health. */
  public void setProgressTask(ProgressTask task) {
    idleStrategy.setProgressTask(task);
    deadline.setProgressTask(task);
  }

  public int rank() {
    return rank;
  }

  public int size() {
    return size;
  }

  /** Whether the TCP links use TLS. */
  public boolean isEncrypted() {
    return client.address().secret().encrypts();
  }

  public List<PeerInfo> peerInfos() {
    return client.peerInfos();
  }

  /** Whether a rank really shares memory with the other ranks of its node. */
  public boolean sharesMemory(PeerInfo peer) {
    return !nodesOnTcp.contains(peer.nodeKey());
  }

  public Transport transport() {
    return transport;
  }

  public PeerMemory peerMemory() {
    return peerMemory;
  }

  public FailureDetector failureDetector() {
    return failureDetector;
  }

  public Deadline deadline() {
    return deadline;
  }

  public IdleStrategy idleStrategy() {
    return idleStrategy;
  }

  /** Leaves the communicator and closes every link, which no other thread may be using. */
  public void close() {
    permit.release();
    client.leave(failureDetector.failure() != null);
    client.disconnect(loop);
    peerMemory.close();
    if (shm != null) {
      shm.close();
    }
    tcp.close();
  }
}
