package org.xccl.contract;

import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;

/** The suite's assertions. */
final class Expect {
  private Expect() {}

  static void that(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }

  static void sameBytes(byte[] actual, byte[] expected, String what) {
    int at = Arrays.mismatch(actual, expected);
    that(at < 0, what + " differs from byte " + at + " of " + expected.length);
  }

  /** The action must throw {@code type}, with each of {@code fragments} in its message. */
  static void thrown(Class<? extends RuntimeException> type, Runnable action, String... fragments) {
    try {
      action.run();
    } catch (RuntimeException e) {
      if (!type.isInstance(e)) {
        throw new AssertionError("expected " + type.getSimpleName() + ", not " + e, e);
      }
      mentions(e, fragments);
      return;
    }
    throw new AssertionError("expected " + type.getSimpleName() + ", but the call returned");
  }

  static void mentions(RuntimeException error, String... fragments) {
    for (String fragment : fragments) {
      that(
          String.valueOf(error.getMessage()).contains(fragment),
          "\"" + fragment + "\" is not in " + error);
    }
  }

  /** A collective: the ranks must still be in step, and able to move data. */
  static void usable(Communicator comm) {
    int[] ranks = new int[comm.size()];
    comm.allGather(XcclBuffer.of(new int[] {comm.rank()}), XcclBuffer.of(ranks));
    that(
        Arrays.equals(ranks, IntStream.range(0, comm.size()).toArray()),
        "the next call gathered the ranks as " + Arrays.toString(ranks));
  }

  /** Puts {@code context} before the message of whatever the action throws. */
  static void within(Supplier<String> context, Runnable action) {
    try {
      action.run();
    } catch (AssertionError e) {
      throw new AssertionError(context.get() + ": " + e.getMessage(), e);
    } catch (RuntimeException e) {
      throw new AssertionError(context.get() + ": " + e, e);
    }
  }
}
