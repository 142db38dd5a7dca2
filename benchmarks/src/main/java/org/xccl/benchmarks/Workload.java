package org.xccl.benchmarks;

import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.XcclBuffer;

/** One collective on two filled buffers, which can be timed and then checked. */
final class Workload implements AutoCloseable {
  private final Communicator comm;
  private final Collective collective;
  private final float[] values;
  private final XcclBuffer in;
  private final XcclBuffer out;
  private final Runnable call;

  Workload(Communicator comm, Collective collective, long bytes, boolean allocated) {
    this.comm = comm;
    this.collective = collective;
    int count = (int) (bytes / Float.BYTES);
    values = new float[count];
    in = allocated ? comm.allocate(ElementType.FLOAT32, count) : XcclBuffer.of(new float[count]);
    out = allocated ? comm.allocate(ElementType.FLOAT32, count) : XcclBuffer.of(new float[count]);
    call = collective.on(comm, in, out);
    fill();
  }

  Runnable call() {
    return call;
  }

  double time() {
    double micros = Timing.microsPerCall(comm, (long) values.length * Float.BYTES, call);
    check();
    return micros;
  }

  /** Makes the call once more on known data, and throws unless every element is right. */
  void check() {
    fill();
    call.run();
    XcclBuffer.of(values).copyFrom(out);
    for (int i = 0; i < values.length; i++) {
      if (values[i] != collective.expected(comm.rank(), comm.size(), values.length, i)) {
        throw new AssertionError(
            collective + " of " + values.length + " elements is wrong at element " + i);
      }
    }
  }

  private void fill() {
    for (int i = 0; i < values.length; i++) {
      values[i] = Collective.input(comm.rank(), i);
    }
    in.copyFrom(XcclBuffer.of(values));
    out.copyFrom(in);
  }

  @Override
  public void close() {
    in.close();
    out.close();
  }
}
