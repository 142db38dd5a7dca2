package org.xccl.contract;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.XcclStream;

/** What barriers, groups and streams promise about when things happen. */
final class OrderingChecks {
  private static final long DELAY_NANOS = 20_000_000;

  private OrderingChecks() {}

  static List<Check> all() {
    return List.of(
        new Check("barrier: waits for the last rank", false, OrderingChecks::barrier),
        new Check("group: empty, nested and abandoned", false, OrderingChecks::groups),
        new Check(
            "stream: keeps calls in order, and waits for another", false, OrderingChecks::streams));
  }

  /**
   * The late rank starts its delay only after every rank has started its own clock, so this holds
   * at any speed and without a common clock.
   */
  private static void barrier(Communicator comm) {
    for (int late : new int[] {0, comm.size() - 1}) {
      long start = System.nanoTime();
      Expect.usable(comm);
      for (long from = System.nanoTime();
          comm.rank() == late && System.nanoTime() - from < DELAY_NANOS; ) {
        LockSupport.parkNanos(DELAY_NANOS);
      }
      comm.barrier();
      Expect.that(
          System.nanoTime() - start > DELAY_NANOS * 9 / 10,
          "the barrier returned before rank " + late + " came");
    }
  }

  private static void groups(Communicator comm) {
    int next = (comm.rank() + 1) % comm.size();
    int previous = (comm.rank() + comm.size() - 1) % comm.size();
    comm.group(() -> {});
    Expect.thrown(
        IllegalStateException.class,
        () ->
            comm.group(() -> {
              comm.send(XcclBuffer.of(new int[] {-1}), next);
              throw new IllegalStateException("abandoned");
            }),
        "abandoned");
    int[] received = {-2};
    comm.group(() -> {
      comm.group(() -> comm.send(XcclBuffer.of(new int[] {comm.rank()}), next));
      comm.recv(XcclBuffer.of(received), previous);
    });
    Expect.that(received[0] == previous, "received " + received[0] + " from rank " + previous);
  }

  /** Each call reads what the one before it wrote, and only the last stream is waited for. */
  private static void streams(Communicator comm) {
    float[] values = new float[100_000];
    Arrays.fill(values, comm.rank() + 1);
    try (XcclBuffer first = comm.allocate(ElementType.FLOAT32, values.length);
        XcclBuffer second = comm.allocate(ElementType.FLOAT32, values.length);
        XcclStream early = comm.newStream();
        XcclStream late = comm.newStream()) {
      first.copyFrom(XcclBuffer.of(values));
      comm.broadcast(first, comm.size() - 1, early);
      comm.allReduce(first, second, ReduceOp.SUM, early);
      late.waitFor(early);
      comm.allReduce(second, first, ReduceOp.SUM, late);
      late.synchronize();
      XcclBuffer.of(values).copyFrom(first);
    }
    float[] expected = new float[values.length];
    Arrays.fill(expected, (float) comm.size() * comm.size() * comm.size());
    int at = Arrays.mismatch(values, expected);
    Expect.that(at < 0, "element " + at + " is not " + expected[0]);
  }
}
