package org.xccl.mesh;

import java.net.InetSocketAddress;
import java.util.List;

/**
 * What a rank tells the others about itself when it joins.
 *
 * @param host ranks with the same one count as local to each other
 * @param realm ranks with the same one try to share memory; empty to share with none
 */
public record PeerInfo(
    int rank,
    String name,
    String host,
    String realm,
    long pid,
    long process,
    boolean hostsHub,
    InetSocketAddress address) {

  List<String> toWords() {
    // A zone such as "%eth0" means nothing on another host.
    String ip = address.getAddress().getHostAddress().replaceFirst("%.*", "");
    return List.of(
        name, host, realm, "" + pid, "" + process, "" + hostsHub, ip, "" + address.getPort());
  }

  static PeerInfo of(int rank, List<String> words) {
    return new PeerInfo(
        rank,
        words.get(0),
        words.get(1),
        words.get(2),
        Long.parseLong(words.get(3)),
        Long.parseLong(words.get(4)),
        Boolean.parseBoolean(words.get(5)),
        new InetSocketAddress(words.get(6), Integer.parseInt(words.get(7))));
  }

  /** Equal for the ranks that try to share memory with each other. */
  List<Object> node() {
    return realm.isEmpty() ? List.of(rank) : List.of(realm, host);
  }

  boolean hasExitedBeside(PeerInfo observer) {
    return node().equals(observer.node()) && ProcessHandle.of(pid).isEmpty();
  }
}
