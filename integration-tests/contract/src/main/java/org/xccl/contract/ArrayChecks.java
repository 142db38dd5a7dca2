package org.xccl.contract;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/** Checks on values as a Java program sees them, with no {@code copyFrom} between. */
final class ArrayChecks {
  private ArrayChecks() {}

  static List<Check> all(long seed) {
    return List.of(
        new Check(
            "allReduce: double, float and long arrays", false, comm -> arrayForms(comm, seed)),
        new Check("broadcast: every array type", false, ArrayChecks::everyArrayType),
        new Check("fused allReduce: no buffers, and very many", false, ArrayChecks::lists),
        new Check("allocate: gives zeroed memory", false, ArrayChecks::zeroed));
  }

  private static void arrayForms(Communicator comm, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    for (ElementType type : List.of(ElementType.FLOAT64, ElementType.FLOAT32, ElementType.INT64)) {
      for (ReduceOp op : Sweep.opsOf(type)) {
        for (int count : new int[] {0, random.nextInt(1, 5000)}) {
          TrialSpec spec =
              new TrialSpec(
                  random.nextLong(),
                  type,
                  op,
                  count,
                  Values.INEXACT,
                  BufferKind.ARRAY,
                  true,
                  false);
          Trial.run(comm, spec, ArrayChecks::arrayForm);
        }
      }
    }
  }

  private static void arrayForm(Trial trial) {
    Communicator comm = trial.comm();
    ByteBuffer bytes = Lanes.wrap(trial.inputs().of(comm.rank(), 0, trial.count()));
    switch (trial.spec().type()) {
      case FLOAT64 -> {
        double[] values = new double[trial.count()];
        bytes.asDoubleBuffer().get(values);
        comm.allReduce(values, trial.op());
        bytes.asDoubleBuffer().put(values);
      }
      case FLOAT32 -> {
        float[] values = new float[trial.count()];
        bytes.asFloatBuffer().get(values);
        comm.allReduce(values, trial.op());
        bytes.asFloatBuffer().put(values);
      }
      default -> {
        long[] values = new long[trial.count()];
        bytes.asLongBuffer().get(values);
        comm.allReduce(values, trial.op());
        bytes.asLongBuffer().put(values);
      }
    }
    trial.expectReduction(XcclBuffer.of(bytes, trial.spec().type()), 0);
  }

  private static void everyArrayType(Communicator comm) {
    byte value = (byte) (comm.rank() == 0 ? 7 : 0);
    boolean[] booleans = {false, value == 7};
    byte[] bytes = {0, value};
    char[] chars = {0, (char) value};
    short[] shorts = {0, value};
    int[] ints = {0, value};
    long[] longs = {0, value};
    float[] floats = {0, value};
    double[] doubles = {0, value};
    Stream.of(
            XcclBuffer.of(booleans),
            XcclBuffer.of(bytes),
            XcclBuffer.of(chars),
            XcclBuffer.of(shorts),
            XcclBuffer.of(ints),
            XcclBuffer.of(longs),
            XcclBuffer.of(floats),
            XcclBuffer.of(doubles))
        .forEach(buffer -> comm.broadcast(buffer.slice(1, 1), 0));
    double[] seen = {
      booleans[1] ? 7 : 0,
      bytes[1],
      chars[1],
      shorts[1],
      ints[1],
      (double) longs[1],
      floats[1],
      doubles[1]
    };
    Expect.that(
        Arrays.stream(seen).allMatch(each -> each == 7),
        "sevens arrived as " + Arrays.toString(seen));
  }

  private static void lists(Communicator comm) {
    comm.allReduce(List.of(), ReduceOp.SUM);
    float[][] tensors = new float[1000][];
    Arrays.setAll(tensors, i -> new float[] {i, 1});
    comm.allReduce(Arrays.stream(tensors).map(XcclBuffer::of).toList(), ReduceOp.SUM);
    for (int i = 0; i < tensors.length; i++) {
      Expect.that(
          Arrays.equals(tensors[i], new float[] {(float) i * comm.size(), comm.size()}),
          "tensor " + i + " is " + Arrays.toString(tensors[i]));
    }
  }

  /** Each size comes twice, so that memory which is used again must be cleared again. */
  private static void zeroed(Communicator comm) {
    for (int count : new int[] {0, 100, 100, 100_000, 100_000}) {
      try (XcclBuffer buffer = comm.allocate(ElementType.INT8, count)) {
        byte[] bytes = new byte[count];
        Expect.sameBytes(GuardedBuffer.read(buffer), bytes, "new memory");
        Arrays.fill(bytes, (byte) 1);
        GuardedBuffer.write(buffer, bytes);
      }
    }
  }
}
