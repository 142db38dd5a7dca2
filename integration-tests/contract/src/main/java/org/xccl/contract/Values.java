package org.xccl.contract;

import java.util.SplittableRandom;
import org.xccl.ElementType;
import org.xccl.ReduceOp;

/** What floats a trial uses. Integers always span their whole range, so that they wrap. */
enum Values {
  /** Whole numbers so small that sums and products are exact in any order, in every format. */
  EXACT,
  INEXACT,
  /** Mostly NaNs with payloads, among infinities and numbers. */
  NANS,
  /** Just under the largest {@code FLOAT16}, so that the sum of any two is past it. */
  NEAR_HALF_LIMIT;

  /**
   * Draws one lane's bits.
   *
   * @param place where the rank stands for this lane, from 0; each lane has another order
   */
  long draw(SplittableRandom random, TrialSpec spec, int place, int ranks) {
    FloatFormat format = FloatFormat.of(spec.type());
    boolean product = spec.op() == ReduceOp.PRODUCT;
    if (spec.type() == ElementType.BOOL) {
      return (random.nextInt(ranks + 1) == 0) == (spec.op() == ReduceOp.MAX) ? 1 : 0;
    }
    if (format == null || spec.op() == null) {
      // A few even factors would make most narrow products zero.
      return random.nextLong() | (product && place > 0 ? 1 : 0);
    }
    int sign = random.nextBoolean() ? 1 : -1;
    return switch (this) {
      case EXACT ->
          format.encode(
              sign
                  * (product
                      ? random.nextInt(1, place < 5 ? 4 : 2)
                      : random.nextInt(256 / ranks + 1)));
      case INEXACT -> format.encode(sign * random.nextDouble(product ? 0.8 : 0, 1.25));
      case NANS ->
          random.nextInt(ranks + 1) > 1
              ? format.nan(random.nextLong())
              : format.encode(
                  sign
                      * (random.nextInt(8) == 0
                          ? Double.POSITIVE_INFINITY
                          : random.nextDouble(0.8, 1.25)));
      case NEAR_HALF_LIMIT -> format.encode(random.nextDouble(62_000, 65_000));
    };
  }
}
