package org.xccl.contract;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/** An all-reduce that checks its own result, for tests whose subject is something else. */
final class Sums {
  /** Enough for allocated memory to be shared, and for a ring to take several steps. */
  static final int COUNT = 300_000;

  private Sums() {}

  /** On memory from {@code allocate}, and on an array. */
  static void verify(Communicator comm) {
    try (XcclBuffer allocated = comm.allocate(ElementType.INT32, COUNT)) {
      verify(comm, allocated);
    }
    verify(comm, XcclBuffer.of(new int[COUNT]));
  }

  static void verify(Communicator comm, XcclBuffer ints) {
    int[] values = new int[(int) ints.count()];
    Arrays.setAll(values, i -> i + comm.rank());
    ints.copyFrom(XcclBuffer.of(values));
    comm.allReduce(ints, ints, ReduceOp.SUM);
    XcclBuffer.of(values).copyFrom(ints);
    int ranks = comm.size();
    Expect.that(
        IntStream.range(0, values.length)
            .allMatch(i -> values[i] == i * ranks + ranks * (ranks - 1) / 2),
        "the sum is wrong");
  }
}
