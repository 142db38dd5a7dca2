package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/** Shared buffers are reduced where they lie and others are sent, yet both give the same bits. */
class ReductionOrderTest {
  /** Sizes for halving, a binomial tree, a chain, and a ring of one slice and of several. */
  private static final int[] BYTES = {16 << 10, 19_000, 60_008, 300_000, 2_400_008};

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 4, 5, 7, 8, 12})
  void sharedAndPrivateBuffersGiveTheSameBits(int ranks) {
    Layout.sharedMemory(ranks)
        .run(comm -> {
          for (int bytes : BYTES) {
            compareCalls(comm, bytes, ElementType.FLOAT32, ReduceOp.SUM);
          }
          for (int bytes : Arrays.copyOf(BYTES, 3)) {
            compareCalls(comm, bytes, ElementType.FLOAT64, ReduceOp.AVG);
            compareCalls(comm, bytes, ElementType.BFLOAT16, ReduceOp.SUM);
            compareCalls(comm, bytes, ElementType.FLOAT32, ReduceOp.PRODUCT);
          }
        });
  }

  private static void compareCalls(Communicator comm, int bytes, ElementType type, ReduceOp op) {
    float[] input = input(comm.rank(), bytes / Float.BYTES);
    String what = " of " + bytes + " bytes of " + type + " with " + op;
    compare(comm, input, type, "allReduce" + what, (in, out) -> comm.allReduce(in, out, op));
    for (int root : new int[] {0, comm.size() - 1}) {
      compare(comm, input, type, "reduce" + what, (in, out) -> comm.reduce(in, out, op, root));
    }
    long share = bytes / type.bytes() / comm.size();
    compare(
        comm,
        input,
        type,
        "reduceScatter" + what,
        (in, out) -> comm.reduceScatter(in.slice(0, share * comm.size()), out.slice(0, share), op));
  }

  /** Their low halves are finite as {@code BFLOAT16} too. */
  static float[] input(int rank, int count) {
    SplittableRandom random = new SplittableRandom(rank);
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      int bits = Float.floatToIntBits((float) random.nextDouble(-4, 4));
      values[i] = Float.intBitsToFloat(bits & ~0x4000);
    }
    return values;
  }

  private static void compare(
      Communicator comm,
      float[] input,
      ElementType type,
      String what,
      BiConsumer<XcclBuffer, XcclBuffer> call) {
    XcclBuffer privateInput = XcclBuffer.of(input).as(type);
    int[] fromPrivate = new int[input.length];
    call.accept(privateInput, XcclBuffer.of(fromPrivate).as(type));
    int[] fromShared = new int[input.length];
    try (XcclBuffer in = comm.allocate(type, privateInput.count());
        XcclBuffer out = comm.allocate(type, privateInput.count())) {
      in.copyFrom(privateInput);
      call.accept(in, out);
      XcclBuffer.of(fromShared).as(type).copyFrom(out);
    }
    assertThat(Arrays.mismatch(fromPrivate, fromShared))
        .as("the first word that differs in " + what)
        .isEqualTo(-1);
  }
}
