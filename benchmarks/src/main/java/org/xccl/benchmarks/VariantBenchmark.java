package org.xccl.benchmarks;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/**
 * Times all-reduce beyond float32 sums in a warm JVM, and measures what a call costs besides time.
 *
 * <p>Arguments: the rank count and the transport.
 */
public final class VariantBenchmark {
  private static final String US = "xccl";
  private static final int ELEMENTS = 1 << 18;
  private static final com.sun.management.ThreadMXBean THREADS =
      ManagementFactory.getPlatformMXBean(com.sun.management.ThreadMXBean.class);

  private VariantBenchmark() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    RankProcesses.run(
        VariantBenchmark.class,
        args,
        comm -> {
          cold(comm);
          sums(comm, "fresh JVM");
          allocation(comm);
          fused(comm);
          everyTypeAndOp(comm);
          sums(comm, "used JVM");
          waiting(comm);
        });
  }

  private static void cold(Communicator comm) {
    try (Workload work = new Workload(comm, Collective.ALL_REDUCE_IN_PLACE, 1 << 20, false)) {
      for (int calls = 1, done = 0; calls <= 1000; calls *= 10) {
        long start = System.nanoTime();
        int more = calls - done;
        for (; done < calls; done++) {
          work.call().run();
        }
        RankProcesses.report(
            comm,
            US,
            "cold JVM, µs a call up to call " + calls,
            1 << 20,
            (System.nanoTime() - start) / 1e3 / more);
      }
      work.check();
    }
  }

  private static void sums(Communicator comm, String peer) {
    for (long bytes : List.of(64, 4 << 10, 1 << 20)) {
      try (Workload work = new Workload(comm, Collective.ALL_REDUCE_IN_PLACE, bytes, false)) {
        RankProcesses.report(comm, peer, "all_reduce_in_place", bytes, work.time());
      }
    }
  }

  private static void allocation(Communicator comm) {
    int calls = 100_000;
    for (int bytes : List.of(64, 4 << 10)) {
      float[] values = new float[bytes / Float.BYTES];
      long before = THREADS.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < calls; i++) {
        comm.allReduce(values, ReduceOp.SUM);
      }
      RankProcesses.report(
          comm,
          US,
          "bytes allocated in a call",
          bytes,
          (double) (THREADS.getCurrentThreadAllocatedBytes() - before) / calls);
    }
  }

  private static void fused(Communicator comm) {
    for (int longest : List.of(100, 2000, 20_000)) {
      List<float[]> arrays = new Random(1).ints(200, 1, longest).mapToObj(float[]::new).toList();
      List<XcclBuffer> tensors = arrays.stream().map(XcclBuffer::of).toList();
      long bytes = arrays.stream().mapToLong(array -> array.length).sum() * Float.BYTES;
      try (Workload whole = new Workload(comm, Collective.ALL_REDUCE_IN_PLACE, bytes, false)) {
        RankProcesses.report(comm, "one buffer", "fused", bytes, whole.time());
      }
      double micros =
          Timing.microsPerCall(comm, bytes, () -> comm.allReduce(tensors, ReduceOp.SUM));
      arrays.forEach(array -> array[array.length - 1] = 1);
      comm.allReduce(tensors, ReduceOp.SUM);
      check(
          arrays.stream().allMatch(array -> array[array.length - 1] == comm.size()),
          "The fused sum");
      RankProcesses.report(comm, "200 tensors", "fused", bytes, micros);
    }
  }

  /** Each is timed beside a float32 sum of as many elements, since the machine's speed drifts. */
  private static void everyTypeAndOp(Communicator comm) {
    for (ElementType type : ElementType.values()) {
      for (ReduceOp op : ReduceOp.values()) {
        if (type.supports(op)) {
          RankProcesses.report(
              comm,
              op.name(),
              "times a float32 sum: " + type,
              ELEMENTS,
              time(comm, type, op) / time(comm, ElementType.FLOAT32, ReduceOp.SUM));
        }
      }
    }
  }

  private static double time(Communicator comm, ElementType type, ReduceOp op) {
    // With these bits clear, a float of any width is an ordinary number of either sign.
    long[] data =
        new Random(comm.rank())
            .longs((long) ELEMENTS * type.bytes() / Long.BYTES)
            .map(bits ->
                type == ElementType.BOOL
                    ? bits & 0x0101010101010101L
                    : (bits & 0x87ff87ff87ff87ffL) | 0x3800380038003800L)
            .toArray();
    long[] result = new long[data.length];
    XcclBuffer in = XcclBuffer.of(data).as(type);
    XcclBuffer out = XcclBuffer.of(result).as(type);
    double micros = Timing.microsPerCall(comm, 1 << 20, () -> comm.allReduce(in, out, op), 200);
    // Small messages take another algorithm, which with two ranks must give the same bits.
    long[] again = new long[data.length];
    for (int at = 0; at < ELEMENTS; at += 64) {
      comm.allReduce(in.slice(at, 64), XcclBuffer.of(again).as(type).slice(at, 64), op);
    }
    check(Arrays.equals(result, again), type + " " + op);
    return micros;
  }

  private static void waiting(Communicator comm) {
    long start = System.nanoTime();
    long cpu = THREADS.getCurrentThreadCpuTime();
    while (comm.rank() == 1 && System.nanoTime() - start < 3_000_000_000L) {
      LockSupport.parkNanos(100_000_000);
    }
    comm.barrier();
    RankProcesses.report(
        comm,
        US,
        "percent of a core while waiting 3 s",
        0,
        100.0 * (THREADS.getCurrentThreadCpuTime() - cpu) / (System.nanoTime() - start));
  }

  private static void check(boolean holds, String what) {
    if (!holds) {
      throw new AssertionError(what + " is wrong");
    }
  }
}
