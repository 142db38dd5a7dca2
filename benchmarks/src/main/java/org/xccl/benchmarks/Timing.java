package org.xccl.benchmarks;

import java.util.Arrays;
import org.xccl.Communicator;
import org.xccl.ReduceOp;

/**
 * The method shared with the peers' benchmarks: the median over batches of the slowest rank's mean
 * time per call.
 */
public final class Timing {
  private static final int BATCHES = 9;
  private static final long WARM_UP_MILLIS = 700;

  private Timing() {}

  /** Times {@code call} on every rank; {@code settle} ends each batch, inside the timed part. */
  public static double microsPerCall(
      Communicator comm, long bytes, Runnable call, Runnable settle) {
    int calls = bytes <= 4096 ? 500 : bytes <= 65536 ? 100 : bytes <= 1 << 20 ? 20 : 2;
    for (double warm = 0; warm < WARM_UP_MILLIS * 1000; ) {
      warm += calls * batch(comm, calls, call, settle);
    }
    double[] batches = new double[BATCHES];
    Arrays.setAll(batches, unused -> batch(comm, calls, call, settle));
    Arrays.sort(batches);
    return batches[BATCHES / 2];
  }

  private static double batch(Communicator comm, int calls, Runnable call, Runnable settle) {
    comm.barrier();
    long start = System.nanoTime();
    for (int i = 0; i < calls; i++) {
      call.run();
    }
    settle.run();
    double[] micros = {(System.nanoTime() - start) / 1e3 / calls};
    comm.allReduce(micros, ReduceOp.MAX);
    return micros[0];
  }
}
