package org.xccl.gpu;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.contract.ThreadRanks;

/**
 * Small checked all-reduces, in which each rank gives its number plus one. It needs no test
 * library, so another class loader can run it, as a consumer of a backend's name.
 */
public final class Sums implements Consumer<String> {
  static final int COUNT = 1000;

  @Override
  public void accept(String backend) {
    ThreadRanks.run(
        Backend.named(backend),
        List.of(ThreadRanks.loopback(), ThreadRanks.loopback()),
        Sums::ofArrays);
  }

  static void ofArrays(Communicator comm) {
    float[] values = filled(COUNT, comm.rank() + 1);
    comm.allReduce(values, ReduceOp.SUM);
    expect(XcclBuffer.of(values), total(comm));
  }

  static XcclBuffer input(Communicator comm) {
    XcclBuffer buffer = comm.allocate(ElementType.FLOAT32, COUNT);
    buffer.copyFrom(XcclBuffer.of(filled(COUNT, comm.rank() + 1)));
    return buffer;
  }

  static int total(Communicator comm) {
    return comm.size() * (comm.size() + 1) / 2;
  }

  static float[] filled(int count, float value) {
    float[] values = new float[count];
    Arrays.fill(values, value);
    return values;
  }

  static void expect(XcclBuffer buffer, float value) {
    float[] actual = new float[(int) buffer.count()];
    XcclBuffer.of(actual).copyFrom(buffer);
    int at = Arrays.mismatch(actual, filled(actual.length, value));
    if (at >= 0) {
      throw new AssertionError(
          "wrong data: element " + at + " is " + actual[at] + ", not " + value);
    }
  }
}
