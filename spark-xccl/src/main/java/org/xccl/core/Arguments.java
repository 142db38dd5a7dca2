package org.xccl.core;

import static org.xccl.common.Preconditions.check;
import static org.xccl.common.Preconditions.notNull;

import java.util.Arrays;
import java.util.List;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.memory.Memory;

/** The checks that a call passes before anything is sent. They allocate only when they fail. */
public final class Arguments {
  private Arguments() {}

  public static void rank(int rank, int size, String name) {
    if (rank < 0 || rank >= size) {
      throw new IllegalArgumentException(
          name + " is " + rank + ", but the ranks are 0 to " + (size - 1) + ".");
    }
  }

  public static long bytes(long count, ElementType type) {
    long most = (1L << 50) / notNull(type, "type").bytes();
    check(0 <= count && count <= most, "A count must be from 0 to %s, but is %s.", most, count);
    return count * type.bytes();
  }

  public static void op(ReduceOp op, ElementType type) {
    if (!type.supports(notNull(op, "op"))) {
      List<ReduceOp> offered = Arrays.stream(ReduceOp.values()).filter(type::supports).toList();
      throw new IllegalArgumentException(type + " has no " + op + "; it has " + offered + ".");
    }
  }

  public static void sameType(ElementType first, ElementType second) {
    if (first != second) {
      throw new IllegalArgumentException(
          "The buffers of one call must have one type, but these have "
              + first
              + " and "
              + second
              + ".");
    }
  }

  public static void count(long bufferCount, long needed, String name, String why) {
    if (bufferCount != needed) {
      throw new IllegalArgumentException(
          name + " has " + bufferCount + " elements, but needs " + needed + ": " + why + ".");
    }
  }

  /** Allows {@code part} to lie in {@code whole} only exactly {@code at} bytes in. */
  public static void inPlaceOrApart(Memory part, Memory whole, long at) {
    if (part.overlaps(whole) && !(part.startsAt(whole, at) && at + part.bytes() <= whole.bytes())) {
      throw new IllegalArgumentException(
          "send and recv overlap. In place means the same memory, or for allGather and"
              + " reduceScatter this rank's own slice.");
    }
  }

  public static void apart(List<Memory> written, List<Memory> read, String what) {
    if (written.size() + read.size() > 1 && Memory.anyOverlap(written, read)) {
      throw new IllegalArgumentException(what + " overlap.");
    }
  }

  /** Checks one count for each rank, which together cover the buffer, and returns a copy. */
  public static long[] counts(long[] counts, int size, long bufferCount, String name) {
    long[] copy = notNull(counts, name).clone();
    check(
        copy.length == size, "%s has %s entries, but there are %s ranks.", name, copy.length, size);
    long total = 0;
    for (long count : copy) {
      check(
          0 <= count && count <= bufferCount,
          "%s holds %s, but its buffer has %s elements.",
          name,
          count,
          bufferCount);
      total += count;
    }
    check(
        total == bufferCount,
        "%s adds up to %s, but its buffer has %s elements.",
        name,
        total,
        bufferCount);
    return copy;
  }
}
