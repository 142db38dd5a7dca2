package org.xccl.contract;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.XcclBuffer;
import org.xccl.XcclStream;

/**
 * Ranks may group their sends and receives differently. A list of messages can always be delivered
 * if each rank takes its own in the list's order, however it cuts them into groups.
 */
final class GroupingChecks {
  /** More than any backend buffers, so that a send cannot end before its receive starts. */
  private static final int LONG_COUNT = 300_000;

  private record Message(int from, int to, int count) {}

  private GroupingChecks() {}

  /** A backend may connect two ranks on their first transfer, so some need a fresh communicator. */
  static List<Check> all(long seed) {
    return List.of(
        new Check("group: first transfers, answered by single calls", true, GroupingChecks::swap),
        new Check(
            "group: first transfers, whose peers wait for each other",
            true,
            GroupingChecks::forward),
        new Check("group: first transfers, in random groups", true, comm -> random(comm, seed, 2)),
        new Check("group: a reply that waits for a second message", false, GroupingChecks::reply),
        new Check("group: several messages to each neighbour", false, GroupingChecks::ring),
        new Check("group: random groups", false, comm -> random(comm, seed + 1, 12)));
  }

  private static void swap(Communicator comm) {
    rankZeroGroups(comm, List.of(new Message(0, 1, 5), new Message(1, 0, 5)));
  }

  private static void forward(Communicator comm) {
    rankZeroGroups(comm, List.of(new Message(0, 2, 5), new Message(2, 1, 5), new Message(0, 1, 5)));
  }

  /** The second time, the ranks are connected. */
  private static void reply(Communicator comm) {
    Message request = new Message(0, 1, LONG_COUNT);
    for (int time = 0; time < 2; time++) {
      rankZeroGroups(comm, List.of(request, request, new Message(1, 0, LONG_COUNT)));
    }
  }

  private static void ring(Communicator comm) {
    List<Message> messages = new ArrayList<>();
    for (int rank = 0; rank < comm.size() && comm.size() > 1; rank++) {
      for (int count : new int[] {LONG_COUNT, 0, 7}) {
        messages.add(new Message(rank, (rank + 1) % comm.size(), count));
      }
    }
    deliver(comm, messages, left -> left, null);
  }

  /** Rank 0 makes one group, and the others single calls. */
  private static void rankZeroGroups(Communicator comm, List<Message> messages) {
    if (messages.stream().allMatch(each -> Math.max(each.from, each.to) < comm.size())) {
      deliver(comm, messages, left -> comm.rank() == 0 ? left : 1, null);
    }
  }

  private static void random(Communicator comm, long seed, int rounds) {
    SplittableRandom agreed = new SplittableRandom(seed);
    SplittableRandom own = new SplittableRandom(31 * seed + comm.rank() + 1);
    int[] counts = {0, 1, 1000, LONG_COUNT};
    for (int round = 0; round < rounds && comm.size() > 1; round++) {
      List<Message> messages = new ArrayList<>();
      for (int left = 2 + agreed.nextInt(3 * comm.size()); left > 0; left--) {
        int from = agreed.nextInt(comm.size());
        int to = (from + 1 + agreed.nextInt(comm.size() - 1)) % comm.size();
        messages.add(new Message(from, to, counts[agreed.nextInt(counts.length)]));
      }
      try (XcclStream stream = own.nextBoolean() ? comm.newStream() : null) {
        deliver(comm, messages, left -> 1 + own.nextInt(left), stream);
      }
    }
  }

  /** {@code groupSize} is given how many of this rank's messages are left. */
  private static void deliver(
      Communicator comm,
      List<Message> messages,
      IntUnaryOperator groupSize,
      @Nullable XcclStream stream) {
    int rank = comm.rank();
    int[] mine =
        IntStream.range(0, messages.size())
            .filter(i -> messages.get(i).from == rank || messages.get(i).to == rank)
            .toArray();
    XcclBuffer[] buffers = new XcclBuffer[messages.size()];
    for (int i : mine) {
      XcclBuffer host =
          XcclBuffer.of(contents(messages.get(i).from == rank ? i : -1, messages.get(i)));
      buffers[i] = stream == null ? host : comm.allocate(ElementType.INT32, host.count());
      buffers[i].copyFrom(host);
    }
    for (int done = 0, size; done < mine.length; done += size) {
      size = groupSize.applyAsInt(mine.length - done);
      int[] group = Arrays.copyOfRange(mine, done, done + size);
      comm.group(
          () -> Arrays.stream(group).forEach(i -> call(comm, messages.get(i), buffers[i], stream)));
    }
    if (stream != null) {
      stream.synchronize();
    }
    for (int i : mine) {
      int[] actual = new int[messages.get(i).count];
      XcclBuffer.of(actual).copyFrom(buffers[i]);
      buffers[i].close();
      Expect.that(
          Arrays.equals(actual, contents(i, messages.get(i))),
          "message " + i + " of " + messages + " has the wrong data");
    }
  }

  private static int[] contents(int number, Message message) {
    return IntStream.range(0, message.count).map(at -> 1000 * at + number).toArray();
  }

  private static void call(
      Communicator comm, Message message, XcclBuffer buffer, @Nullable XcclStream stream) {
    boolean sends = message.from == comm.rank();
    if (sends && stream == null) {
      comm.send(buffer, message.to);
    } else if (sends && stream != null) {
      comm.send(buffer, message.to, stream);
    } else if (stream == null) {
      comm.recv(buffer, message.from);
    } else {
      comm.recv(buffer, message.from, stream);
    }
  }
}
