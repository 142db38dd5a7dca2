package org.xccl.bootstrap;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.xccl.memory.SharedFile;
import org.xccl.transport.Channel;
import org.xccl.transport.Transport;
import org.xccl.transport.shm.PeerMemory;
import org.xccl.transport.shm.ShmRegion;

/**
 * Links the ranks of one node through shared memory. Each makes its file and maps the others'. If
 * any of them cannot, the whole node keeps to TCP.
 */
final class ShmSetup {
  private final int rank;
  private final List<PeerInfo> peers;

  /** The ranks of this rank's node. */
  private final List<Integer> node;

  private final ShmRegion region;

  private interface FileStep {
    void run() throws IOException;
  }

  ShmSetup(int rank, List<PeerInfo> peers) {
    this.rank = rank;
    this.peers = peers;
    List<Object> ownKey = peers.get(rank).nodeKey();
    node =
        peers.stream().filter(peer -> peer.nodeKey().equals(ownKey)).map(PeerInfo::rank).toList();
    region = new ShmRegion(node.size(), node.indexOf(rank));
  }

  /**
   * Runs on every rank at once, and adds the shared-memory links to the transport.
   *
   * @return the keys of the nodes that do not share memory
   */
  Set<List<Object>> run(
      Function<List<String>, List<List<String>>> allGather,
      Transport transport,
      PeerMemory peerMemory) {
    long[] ownHandle = new long[SharedFile.Handle.LONGS];
    boolean works = node.size() > 1 && attempt(() -> region.create().write(ownHandle, 0));
    List<List<String>> handles =
        allGather.apply(Arrays.stream(ownHandle).mapToObj(Long::toString).toList());
    for (int i = 0; works && i < node.size(); i++) {
      int index = i;
      long[] handle = handles.get(node.get(i)).stream().mapToLong(Long::parseLong).toArray();
      works = attempt(() -> region.attach(index, SharedFile.Handle.read(handle, 0)));
    }
    List<List<String>> outcomes = allGather.apply(List.of(Boolean.toString(works)));
    Set<List<Object>> nodesOnTcp =
        peers.stream()
            .filter(peer -> !Boolean.parseBoolean(outcomes.get(peer.rank()).get(0)))
            .map(PeerInfo::nodeKey)
            .collect(Collectors.toSet());
    if (nodesOnTcp.contains(peers.get(rank).nodeKey())) {
      region.close();
    } else {
      region.closeDescriptor();
      addLinks(transport, peerMemory);
    }
    return nodesOnTcp;
  }

  private void addLinks(Transport transport, PeerMemory peerMemory) {
    for (int i = 0; i < node.size(); i++) {
      int peer = node.get(i);
      if (peer != rank) {
        transport.add(
            peer,
            region.link(i, peer, Channel.DATA, peerMemory),
            region.link(i, peer, Channel.CALLS, peerMemory));
      }
    }
  }

  private boolean attempt(FileStep step) {
    try {
      step.run();
      return true;
    } catch (IOException e) {
      System.getLogger(ShmSetup.class.getName())
          .log(
              System.Logger.Level.INFO,
              "{0} uses TCP, not shared memory: {1}",
              peers.get(rank).name(),
              e.toString());
      return false;
    }
  }

  /** Unmaps the files. No thread may use the links afterwards. */
  void close() {
    region.close();
  }
}
