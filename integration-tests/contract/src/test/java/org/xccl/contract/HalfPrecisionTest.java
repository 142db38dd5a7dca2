package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/** Every 16-bit float, against the definition of rounding to nearest even. */
class HalfPrecisionTest {
  private static final int ALL = 1 << 16;

  @ParameterizedTest
  @EnumSource(names = {"FLOAT16", "BFLOAT16"})
  void sumsAndProductsAreCorrectlyRounded(ElementType type) {
    FloatFormat format = FloatFormat.of(type);
    int infinity = (int) format.encode(Double.POSITIVE_INFINITY);
    // Every magnitude in order. Infinity rounds as if it were one step past the largest number.
    double[] magnitudes = IntStream.rangeClosed(0, infinity).mapToDouble(format::decode).toArray();
    magnitudes[infinity] = 2 * magnitudes[infinity - 1] - magnitudes[infinity - 2];
    DoubleUnaryOperator round =
        exact -> {
          int found = Arrays.binarySearch(magnitudes, Math.abs(exact));
          int above = Math.min(infinity, found >= 0 ? found : -found - 1);
          double middle = above == 0 ? -1 : (magnitudes[above - 1] + magnitudes[above]) / 2;
          int nearest =
              Math.abs(exact) < middle || (Math.abs(exact) == middle && above % 2 == 1)
                  ? above - 1
                  : above;
          return Double.isNaN(exact) ? exact : Math.copySign(format.decode(nearest), exact);
        };
    Layout.sharedMemory(2)
        .run(comm -> {
          for (int seed = 0; seed < 8; seed++) {
            int[] others = new Random(seed).ints(ALL, 0, ALL).toArray();
            for (ReduceOp op : List.of(ReduceOp.SUM, ReduceOp.PRODUCT)) {
              char[] values = new char[ALL];
              for (int i = 0; i < ALL; i++) {
                values[i] = (char) (comm.rank() == 0 ? i : others[i]);
              }
              XcclBuffer buffer = XcclBuffer.of(values).as(type);
              comm.allReduce(buffer, buffer, op);
              assertThat(
                      IntStream.range(0, ALL)
                          .filter(i -> {
                            double a = format.decode(i);
                            double b = format.decode(others[i]);
                            return Double.compare(
                                    format.decode(values[i]),
                                    round.applyAsDouble(op == ReduceOp.SUM ? a + b : a * b))
                                != 0;
                          })
                          .limit(5))
                  .as("wrong in %s, seed %d", op, seed)
                  .isEmpty();
            }
          }
        });
  }
}
