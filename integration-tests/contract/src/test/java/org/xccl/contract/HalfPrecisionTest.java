package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/** Every 16-bit float, against the definition of rounding to nearest even. */
class HalfPrecisionTest {
  private static final int ALL = 1 << 16;

  @ParameterizedTest
  @org.junit.jupiter.params.provider.CsvSource({"FLOAT16, 10, 15", "BFLOAT16, 7, 127"})
  void sumsAndProductsAreCorrectlyRounded(ElementType type, int fractionBits, int bias) {
    int infinity = (2 * bias + 1) << fractionBits;
    // Every magnitude in order. The last stands for infinity, which rounds as if it came next.
    double[] ladder =
        IntStream.rangeClosed(0, infinity)
            .mapToDouble(
                bits -> {
                  int exponent = bits >> fractionBits;
                  return Math.scalb(
                      (double)
                          (bits % (1 << fractionBits) + (exponent > 0 ? 1 << fractionBits : 0)),
                      Math.max(exponent, 1) - bias - fractionBits);
                })
            .toArray();
    IntToDoubleFunction decode =
        bits -> {
          int magnitude = bits & 0x7fff;
          return Math.copySign(
              magnitude > infinity
                  ? Double.NaN
                  : magnitude == infinity ? Double.POSITIVE_INFINITY : ladder[magnitude],
              (short) bits);
        };
    DoubleUnaryOperator round =
        exact -> {
          int found = Arrays.binarySearch(ladder, Math.abs(exact));
          int above = Math.min(infinity, found >= 0 ? found : -found - 1);
          double middle = above == 0 ? -1 : (ladder[above - 1] + ladder[above]) / 2;
          int nearest =
              Math.abs(exact) < middle || (Math.abs(exact) == middle && above % 2 == 1)
                  ? above - 1
                  : above;
          return Double.isNaN(exact) ? exact : Math.copySign(decode.applyAsDouble(nearest), exact);
        };
    Layout.sharedMemory(2)
        .run(
            comm -> {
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
                              .filter(
                                  i -> {
                                    double a = decode.applyAsDouble(i);
                                    double b = decode.applyAsDouble(others[i]);
                                    return Double.compare(
                                            decode.applyAsDouble(values[i]),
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
