package org.xccl.gpu;

import java.util.Arrays;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.XcclStream;

/** A rank's buffers for all-reduces of one size, which it times and checks. */
final class Operands implements AutoCloseable {
  private final Communicator comm;
  private final float[] sums;
  private final XcclBuffer hostSend;
  private final XcclBuffer send;
  private final XcclBuffer recv;
  private final XcclStream stream;

  Operands(Communicator comm, int bytes) {
    this.comm = comm;
    sums = new float[bytes / Float.BYTES];
    float[] ones = new float[sums.length];
    Arrays.fill(ones, 1);
    hostSend = XcclBuffer.of(ones);
    send = comm.allocate(ElementType.FLOAT32, sums.length);
    recv = comm.allocate(ElementType.FLOAT32, sums.length);
    stream = comm.newStream();
    send.copyFrom(hostSend);
  }

  int bytes() {
    return sums.length * Float.BYTES;
  }

  /** The seconds that one call took. With {@code checks}, it also checks the sums. */
  double time(Form form, int calls, boolean checks) {
    XcclBuffer hostRecv = XcclBuffer.of(sums);
    Arrays.fill(sums, 0);
    // So that the ranks start together.
    comm.allReduce(send.slice(0, 1), recv.slice(0, 1), ReduceOp.SUM, stream);
    stream.synchronize();
    long start = System.nanoTime();
    for (int call = 0; call < calls; call++) {
      switch (form) {
        case QUEUED -> comm.allReduce(send, recv, ReduceOp.SUM, stream);
        case WAITED -> comm.allReduce(send, recv, ReduceOp.SUM);
        case HOST -> comm.allReduce(hostSend, hostRecv, ReduceOp.SUM);
      }
    }
    if (form == Form.QUEUED) {
      stream.synchronize();
    }
    double seconds = (System.nanoTime() - start) / 1e9 / calls;
    if (form != Form.HOST) {
      hostRecv.copyFrom(recv);
    }
    for (int i = 0; checks && i < sums.length; i++) {
      if (sums[i] != comm.size()) {
        throw new AssertionError("element " + i + " of the sum is " + sums[i]);
      }
    }
    return seconds;
  }

  @Override
  public void close() {
    stream.close();
    send.close();
    recv.close();
  }
}
