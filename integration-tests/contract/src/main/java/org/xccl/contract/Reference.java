package org.xccl.contract;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Set;
import org.xccl.ElementType;
import org.xccl.ReduceOp;

/** What a reduction must give, computed one lane at a time in the plainest way. */
final class Reference {
  private static final Set<ElementType> SIGNED =
      Set.of(ElementType.INT8, ElementType.INT16, ElementType.INT32, ElementType.INT64);

  private final ElementType type;
  private final ReduceOp op;
  private final Values values;
  private final Inputs inputs;

  Reference(TrialSpec spec, Inputs inputs) {
    this.type = spec.type();
    this.op = requireNonNull(spec.op());
    this.values = spec.values();
    this.inputs = inputs;
  }

  /** Checks a result that starts at element {@code first} of the inputs. */
  void verify(byte[] result, long first) {
    int width = Lanes.width(type);
    int period = Inputs.PERIOD * type.bytes();
    ByteBuffer lanes = Lanes.wrap(result);
    for (int at = 0; at < result.length; at += width) {
      if (at >= period) {
        // A lane that repeats the one a period before it is as right as that one.
        int same =
            Arrays.mismatch(result, at, result.length, result, at - period, result.length - period);
        if (same < 0) {
          return;
        }
        at += same / width * width;
      }
      long actual = Lanes.get(lanes, width, at / width);
      long[] operands = inputs.across((first * type.bytes() + at) / width);
      FloatFormat format = FloatFormat.of(type);
      if (format == null) {
        verifyInteger(actual, operands, at / type.bytes());
      } else {
        verifyFloat(format, actual, operands, at / type.bytes());
      }
    }
  }

  private void verifyInteger(long actual, long[] operands, int element) {
    long expected = operands[0];
    for (int rank = 1; rank < operands.length; rank++) {
      long next = operands[rank];
      // Extending the sign keeps the unsigned order too.
      boolean less =
          SIGNED.contains(type) ? next < expected : Long.compareUnsigned(next, expected) < 0;
      expected =
          switch (op) {
            case SUM, AVG -> expected + next;
            case PRODUCT -> expected * next;
            case MIN -> less ? next : expected;
            case MAX -> less ? expected : next;
          };
    }
    int spare = Long.SIZE - Byte.SIZE * type.bytes();
    long wrapped = expected << spare >> spare;
    if (actual != wrapped) {
      throw wrong(element, actual, wrapped, Arrays.toString(operands));
    }
  }

  private void verifyFloat(FloatFormat format, long bits, long[] operandBits, int element) {
    double[] operands = new double[operandBits.length];
    Arrays.setAll(operands, rank -> format.decode(operandBits[rank]));
    double expected = operands[0];
    double magnitudes = Math.abs(expected);
    for (int rank = 1; rank < operands.length; rank++) {
      double next = operands[rank];
      magnitudes += Math.abs(next);
      expected =
          switch (op) {
            case SUM, AVG -> expected + next;
            case PRODUCT -> expected * next;
            case MIN -> Double.isNaN(expected) || next < expected ? next : expected;
            case MAX -> Double.isNaN(expected) || next > expected ? next : expected;
          };
    }
    int divisor = op == ReduceOp.AVG ? operands.length : 1;
    expected /= divisor;
    // A backend may round after every rank's part, in any order, and may divide first.
    double scale = op == ReduceOp.PRODUCT ? Math.abs(expected) : magnitudes / divisor;
    double tolerance =
        isExact() || Double.isInfinite(expected)
            ? 0
            : (operands.length + 1) * (format.epsilon() * scale + format.smallest());
    double actual = format.decode(bits);
    boolean right =
        Double.isNaN(expected)
            ? Double.isNaN(actual)
            : actual == expected || Math.abs(actual - expected) <= tolerance;
    if (!right) {
      throw wrong(element, actual, expected, Arrays.toString(operands));
    }
  }

  private boolean isExact() {
    return op == ReduceOp.MIN
        || op == ReduceOp.MAX
        || (values == Values.EXACT && op != ReduceOp.AVG);
  }

  private static AssertionError wrong(
      int element, Number actual, Number expected, String operands) {
    return new AssertionError(
        "element " + element + " is " + actual + ", not " + expected + ", from " + operands);
  }
}
