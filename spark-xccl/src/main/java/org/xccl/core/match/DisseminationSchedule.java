package org.xccl.core.match;

import java.util.ArrayList;
import java.util.List;
import org.xccl.spi.Topology;

/**
 * Who compares a collective's signature with whom. When a rank has finished its rounds, a chain of
 * equal signatures leads to it from every other rank, whatever call each of them is in.
 *
 * <p>Within a host, each round passes the signature to up to eight ranks. Across hosts, a leader
 * hears from its own ranks, takes log₂ rounds with the other leaders, and then answers its ranks.
 */
final class DisseminationSchedule {
  private static final int LOCAL_RADIX = 9;

  /** Sends the signature to some ranks, then waits for the signatures of some. */
  record Round(List<Integer> to, List<Integer> from) {}

  private DisseminationSchedule() {}

  static List<Round> of(Topology topology) {
    List<Integer> shmGroup = topology.shmGroup();
    if (topology.shmGroups().size() == 1) {
      return spread(shmGroup, topology.rank(), LOCAL_RADIX);
    }
    List<Integer> leader = shmGroup.subList(0, 1);
    if (topology.rank() != shmGroup.get(0)) {
      return List.of(new Round(leader, leader));
    }
    List<Integer> followers = shmGroup.subList(1, shmGroup.size());
    List<Round> rounds = new ArrayList<>();
    rounds.add(new Round(List.of(), followers));
    rounds.addAll(
        spread(
            topology.shmGroups().stream().map(ranks -> ranks.get(0)).toList(), topology.rank(), 2));
    rounds.add(new Round(followers, List.of()));
    return List.copyOf(rounds);
  }

  /**
   * The dissemination pattern: after round k, a rank has heard, directly or not, from the radix^k
   * ranks before it.
   */
  private static List<Round> spread(List<Integer> ranks, int rank, int radix) {
    int me = ranks.indexOf(rank);
    int size = ranks.size();
    List<Round> rounds = new ArrayList<>();
    for (int stride = 1; stride < size; stride *= radix) {
      Round round = new Round(new ArrayList<>(), new ArrayList<>());
      for (int distance = stride; distance < Math.min(size, stride * radix); distance += stride) {
        round.to.add(ranks.get((me + distance) % size));
        round.from.add(ranks.get((me - distance + size) % size));
      }
      rounds.add(round);
    }
    return rounds;
  }
}
