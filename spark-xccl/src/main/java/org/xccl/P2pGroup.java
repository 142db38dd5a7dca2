package org.xccl;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;
import org.xccl.core.Arguments;
import org.xccl.memory.Memory;
import org.xccl.spi.Call;
import org.xccl.spi.Transfer;

/** Sends and receives that run together. Those from a rank to itself become local copies. */
final class P2pGroup {
  private final int rank;
  private final List<XcclBuffer> buffers = new ArrayList<>();
  private final List<Transfer> remote = new ArrayList<>();
  private final List<Transfer> toSelf = new ArrayList<>();
  private final List<Transfer> fromSelf = new ArrayList<>();
  private @Nullable XcclStream stream;
  private boolean inPlace;

  P2pGroup(int rank) {
    this.rank = rank;
  }

  static P2pGroup allToAll(
      int rank, XcclBuffer send, long[] sendCounts, XcclBuffer recv, long[] recvCounts) {
    P2pGroup group = new P2pGroup(rank);
    Arguments.inPlaceOrApart(send.memory(), recv.memory(), 0);
    group.inPlace = send.memory().overlaps(recv.memory());
    Preconditions.check(
        !group.inPlace || Arrays.equals(sendCounts, recvCounts),
        "send and recv overlap, which needs sendCounts and recvCounts to be equal.");
    long sent = 0;
    long received = 0;
    for (int peer = 0; peer < sendCounts.length; peer++) {
      group.add(true, send.slice(sent, sendCounts[peer]), peer, null);
      group.add(false, recv.slice(received, recvCounts[peer]), peer, null);
      sent += sendCounts[peer];
      received += recvCounts[peer];
    }
    group.checkSelf();
    return group;
  }

  void add(boolean sends, XcclBuffer buffer, int peer, @Nullable XcclStream on) {
    Memory memory =
        sends ? XcclBuffer.readable(buffer, "buffer") : XcclBuffer.writable(buffer, "buffer");
    Preconditions.check(
        buffers.isEmpty() || Objects.equals(on, stream),
        "The sends and receives of a group must all use one stream, or none.");
    stream = on;
    buffers.add(buffer);
    (peer != rank ? remote : sends ? toSelf : fromSelf)
        .add(new Transfer(sends, peer, memory, buffer.type()));
  }

  /** Makes the checks that need the whole group. */
  void check() {
    buffers.forEach(buffer -> XcclBuffer.readable(buffer, "A buffer of the group"));
    checkSelf();
    if (buffers.size() > 1) {
      Arguments.apart(
          memories(false),
          memories(true),
          "A buffer that the group receives into and another of its buffers");
    }
  }

  private List<Memory> memories(boolean sends) {
    List<Memory> memories = new ArrayList<>();
    for (List<Transfer> transfers : List.of(remote, sends ? toSelf : fromSelf)) {
      for (Transfer transfer : transfers) {
        if (transfer.sends() == sends) {
          memories.add(transfer.memory());
        }
      }
    }
    return memories;
  }

  private void checkSelf() {
    Preconditions.check(
        toSelf.size() == fromSelf.size(),
        "Rank %s sends to itself %s times and receives from itself %s times. Each pair must be in"
            + " one group.",
        rank,
        toSelf.size(),
        fromSelf.size());
    for (int i = 0; i < toSelf.size(); i++) {
      Transfer out = toSelf.get(i);
      Transfer in = fromSelf.get(i);
      Preconditions.check(
          out.count() == in.count() && out.type() == in.type(),
          "Rank %s sends itself %s x %s, but receives %s x %s.",
          rank,
          out.count(),
          out.type(),
          in.count(),
          in.type());
    }
  }

  @Nullable XcclStream stream() {
    return stream;
  }

  Call fill(Call call) {
    List<Transfer.Local> copies = new ArrayList<>();
    for (int i = 0; i < toSelf.size(); i++) {
      copies.add(new Transfer.Local(toSelf.get(i).memory(), fromSelf.get(i).memory()));
    }
    return call.transferring(remote, copies, inPlace);
  }
}
