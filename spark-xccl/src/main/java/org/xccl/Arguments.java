package org.xccl;

import static java.util.Objects.requireNonNull;
import static org.xccl.common.Preconditions.check;
import static org.xccl.common.Preconditions.notNull;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.xccl.memory.Memory;

/** The checks that a call passes before anything is sent. They allocate only when they fail. */
final class Arguments {
  private Arguments() {}

  static void rank(int rank, int size, String name) {
    if (rank < 0 || rank >= size) {
      throw new IllegalArgumentException(
          name + " is " + rank + ", but the ranks are 0 to " + (size - 1) + ".");
    }
  }

  static long bytes(long count, ElementType type) {
    long most = (1L << 50) / notNull(type, "type").bytes();
    check(0 <= count && count <= most, "A count must be from 0 to %s, but is %s.", most, count);
    return count * type.bytes();
  }

  static void op(ReduceOp op, ElementType type) {
    if (!type.supports(notNull(op, "op"))) {
      List<ReduceOp> offered = Arrays.stream(ReduceOp.values()).filter(type::supports).toList();
      throw new IllegalArgumentException(type + " has no " + op + "; it has " + offered + ".");
    }
  }

  static Memory read(@Nullable XcclBuffer buffer, String name) {
    if (notNull(buffer, name).isClosed()) {
      throw new IllegalArgumentException(name + " is closed.");
    }
    return requireNonNull(buffer).memory();
  }

  static Memory written(@Nullable XcclBuffer buffer, String name) {
    Memory memory = read(buffer, name);
    if (memory.isReadOnly()) {
      throw new IllegalArgumentException(name + " is read-only, but this call writes it.");
    }
    return memory;
  }

  static void sameType(XcclBuffer first, XcclBuffer second) {
    if (first.type() != second.type()) {
      throw new IllegalArgumentException(
          "The buffers of one call must have one type, but these have "
              + first.type()
              + " and "
              + second.type()
              + ".");
    }
  }

  static void count(XcclBuffer buffer, long needed, String name, String why) {
    if (buffer.count() != needed) {
      throw new IllegalArgumentException(
          name + " has " + buffer.count() + " elements, but needs " + needed + ": " + why + ".");
    }
  }

  /** Allows {@code part} to lie in {@code whole} only exactly {@code at} bytes in. */
  static void inPlaceOrApart(Memory part, Memory whole, long at) {
    if (part.overlaps(whole) && !(part.startsAt(whole, at) && at + part.bytes() <= whole.bytes())) {
      throw new IllegalArgumentException(
          "send and recv overlap. In place means the same memory, or for allGather and"
              + " reduceScatter this rank's own slice.");
    }
  }

  static void apart(List<Memory> written, List<Memory> read, String what) {
    if (written.size() + read.size() > 1 && Memory.anyOverlap(written, read)) {
      throw new IllegalArgumentException(what + " overlap.");
    }
  }

  /** Checks one count for each rank, which together cover the buffer, and returns a copy. */
  static long[] counts(long[] counts, int size, XcclBuffer buffer, String name) {
    long[] copy = notNull(counts, name).clone();
    check(
        copy.length == size, "%s has %s entries, but there are %s ranks.", name, copy.length, size);
    long total = 0;
    for (long count : copy) {
      check(
          0 <= count && count <= buffer.count(),
          "%s holds %s, but its buffer has %s elements.",
          name,
          count,
          buffer.count());
      total += count;
    }
    check(
        total == buffer.count(),
        "%s adds up to %s, but its buffer has %s elements.",
        name,
        total,
        buffer.count());
    return copy;
  }
}
