package org.xccl.benchmarks;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import org.xccl.Communicator;
import org.xccl.ReduceOp;

/**
 * The method shared with the peers' benchmarks: the median over batches of the slowest rank's mean
 * time per call.
 */
final class Timing {
  private static final int BATCHES = 9;
  private static final long WARM_UP_MILLIS = 1000;

  /** The warm-up goes on while a compiler is busy, since that takes a core from the ranks. */
  private static final long LONGEST_WARM_UP_MILLIS = 10_000;

  private static final long WINDOW_MILLIS = 250;

  private Timing() {}

  /** Times {@code call} on every rank. */
  static double microsPerCall(Communicator comm, long bytes, Runnable call) {
    return microsPerCall(comm, bytes, call, WARM_UP_MILLIS);
  }

  static double microsPerCall(Communicator comm, long bytes, Runnable call, long warmUpMillis) {
    int calls = bytes <= 4096 ? 500 : bytes <= 65536 ? 100 : bytes <= 1 << 20 ? 20 : 2;
    // The warm-up is the measurement itself, repeated, since any new code would wake the compiler.
    double[] batches = new double[BATCHES];
    double spent = 0;
    for (boolean compiling = true;
        spent < (compiling ? LONGEST_WARM_UP_MILLIS : warmUpMillis) * 1000; ) {
      long before = otherThreadsMillis();
      double until = spent + WINDOW_MILLIS * 1000;
      for (int i = 0; i < BATCHES || spent < until; i++) {
        batches[i % BATCHES] = batch(comm, calls, call);
        spent += calls * batches[i % BATCHES];
      }
      long[] compiled = {otherThreadsMillis() - before};
      comm.allReduce(compiled, ReduceOp.MAX);
      compiling = compiled[0] > WINDOW_MILLIS / 5;
    }
    return median(batches);
  }

  /** The JVM counts a compilation's time only once it has ended, which may take a second. */
  private static long otherThreadsMillis() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis()
        - ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1_000_000;
  }

  static double median(double[] values) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  static double batch(Communicator comm, int calls, Runnable call) {
    comm.barrier();
    long start = System.nanoTime();
    for (int i = 0; i < calls; i++) {
      call.run();
    }

    double[] micros = {(System.nanoTime() - start) / 1e3 / calls};
    comm.allReduce(micros, ReduceOp.MAX);
    return micros[0];
  }
}
