package org.xccl.benchmarks;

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

  private Timing() {}

  /** Times {@code call} on every rank. */
  static double microsPerCall(Communicator comm, long bytes, Runnable call) {
    return microsPerCall(comm, bytes, call, WARM_UP_MILLIS);
  }

  static double microsPerCall(Communicator comm, long bytes, Runnable call, long warmUpMillis) {
    int calls = bytes <= 4096 ? 500 : bytes <= 65536 ? 100 : bytes <= 1 << 20 ? 20 : 2;
    for (double warm = 0; warm < warmUpMillis * 1000; ) {
      warm += calls * batch(comm, calls, call);
    }
    double[] batches = new double[BATCHES];
    Arrays.setAll(batches, unused -> batch(comm, calls, call));
    return median(batches);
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
