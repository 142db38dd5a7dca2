package org.xccl.bootstrap;

import java.net.InetSocketAddress;
import java.util.List;

/**
 * What a rank tells the others about itself when it joins.
 *
 * @param host ranks with the same one count as local to each other
 * @param shmDomain ranks with the same one try to share memory; empty to share with none
 */
public record PeerInfo(
    int rank,
    String name,
    String host,
    String shmDomain,
    long pid,
    long process,
    boolean hostsServer,
    InetSocketAddress address) {

  List<String> toFields() {
    // A zone such as "%eth0" means nothing on another host.
    String ip = address.getAddress().getHostAddress().replaceFirst("%.*", "");
    return List.of(
        name,
        host,
        shmDomain,
        "" + pid,
        "" + process,
        "" + hostsServer,
        ip,
        "" + address.getPort());
  }

  static PeerInfo of(int rank, List<String> fields) {
    return new PeerInfo(
        rank,
        fields.get(0),
        fields.get(1),
        fields.get(2),
        Long.parseLong(fields.get(3)),
        Long.parseLong(fields.get(4)),
        Boolean.parseBoolean(fields.get(5)),
        new InetSocketAddress(fields.get(6), Integer.parseInt(fields.get(7))));
  }

  /** Equal for the ranks that try to share memory with each other. */
  public List<Object> nodeKey() {
    return shmDomain.isEmpty() ? List.of(rank) : List.of(shmDomain, host);
  }

  boolean hasExitedOnNodeOf(PeerInfo observer) {
    return nodeKey().equals(observer.nodeKey()) && ProcessHandle.of(pid).isEmpty();
  }
}
