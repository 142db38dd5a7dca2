package org.xccl.spi;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.xccl.bootstrap.Bootstrap;
import org.xccl.bootstrap.PeerInfo;

/**
 * Where the ranks are, as one of them sees it. Every group is in rank order, and lists of groups
 * are ordered by their first ranks.
 */
public final class Topology {
  private final int rank;
  private final List<PeerInfo> peers;
  private final List<List<Integer>> nodes;
  private final List<List<Integer>> shmGroups;

  /** The bootstrap must have connected its peers. */
  public Topology(Bootstrap bootstrap) {
    rank = bootstrap.rank();
    peers = bootstrap.peerInfos();
    nodes = groupBy(PeerInfo::nodeKey);
    shmGroups = groupBy(peer -> bootstrap.sharesMemory(peer) ? peer.nodeKey() : peer.rank());
  }

  private List<List<Integer>> groupBy(Function<PeerInfo, Object> key) {
    Map<Object, List<Integer>> groups = new LinkedHashMap<>();
    for (PeerInfo peer : peers) {
      groups.computeIfAbsent(key.apply(peer), absent -> new ArrayList<>()).add(peer.rank());
    }
    return groups.values().stream().map(List::copyOf).toList();
  }

  private List<Integer> ownGroup(List<List<Integer>> groups) {
    return groups.stream().filter(group -> group.contains(rank)).findFirst().orElseThrow();
  }

  public int rank() {
    return rank;
  }

  /**
   * The groups of ranks that try to share memory. They depend on where the ranks are, and not on
   * the room in {@code /dev/shm}.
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
  public List<List<Integer>> shmGroups() {
    return shmGroups;
  }

  /** The ranks with which this one shares memory, itself included. */
  public List<Integer> shmGroup() {
    return ownGroup(shmGroups);
  }

  /** This rank's place among the ranks of its host. */
  public int localRank() {
    String host = peers.get(rank).host();
    return (int) peers.stream().limit(rank).filter(peer -> peer.host().equals(host)).count();
  }

  /** Whether every rank has the same address. */
  public boolean isOnOneHost() {
    return peers.stream().map(peer -> peer.address().getAddress()).distinct().count() == 1;
  }
}
