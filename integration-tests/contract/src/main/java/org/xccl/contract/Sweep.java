package org.xccl.contract;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;

/** Runs one call through every value of one property, and draws the other properties at random. */
final class Sweep {
  private static final int KIB = 1 << 10;
  private static final int MIB = 1 << 20;

  /**
   * Sizes near which the CPU backend changes its behaviour: the limits for a message in one cache
   * line, a small message in shared memory, a kernel's tile, a copied send, a small message on TCP,
   * a pipeline step, a fusion bucket, TCP's staging buffer, and a slice of the hierarchical
   * all-reduce.
   */
  private static final List<Integer> THRESHOLDS =
      List.of(56, 2 * KIB, 4 * KIB, 16 * KIB, 32 * KIB, 128 * KIB, 256 * KIB, MIB, 4 * MIB);

  /** The same, for those that grow with the rank count: Bruck, halving, chains and ring slices. */
  private static final List<Integer> THRESHOLDS_PER_RANK =
      List.of(KIB, 8 * KIB, 16 * KIB, 32 * KIB, 128 * KIB);

  /** Five of a device's staging chunks, and a bit. */
  private static final int STAGED_BYTES = 20 * MIB + 1000;

  private final Communicator comm;
  private final CallKind callKind;
  private final SplittableRandom random;

  Sweep(Communicator comm, CallKind callKind, long seed) {
    this.comm = comm;
    this.callKind = callKind;
    this.random = new SplittableRandom(seed);
  }

  void typesAndOps() {
    for (ElementType type : ElementType.values()) {
      if (callKind.reduces()) {
        opsOf(type).forEach(op -> run(type, op, smallCount(), Values.EXACT));
      } else {
        run(type, null, smallCount(), Values.EXACT);
      }
    }
  }

  void inexactAndNaN() {
    for (ElementType type : ElementType.values()) {
      if (FloatFormat.of(type) != null) {
        for (ReduceOp op : opsOf(type)) {
          run(type, op, smallCount(), Values.INEXACT);
          run(type, op, smallCount(), Values.NANS);
        }
      }
    }
    for (int count : new int[] {1, smallCount(), 70_001}) {
      run(ElementType.FLOAT16, ReduceOp.AVG, count, Values.NEAR_HALF_LIMIT);
    }
  }

  void smallCounts() {
    for (int count : new int[] {0, 0, 1, 1, comm.size() - 1, comm.size(), comm.size() + 1, 1001}) {
      ElementType type = anyType();
      run(type, anyOp(type), count, Values.EXACT);
    }
  }

  void thresholds() {
    Stream<Integer> perRank = THRESHOLDS_PER_RANK.stream().map(bytes -> bytes * comm.size());
    for (int bytes : Stream.concat(THRESHOLDS.stream(), perRank).distinct().toList()) {
      near(bytes, -1);
      near(bytes, 1);
    }
    if (callKind == CallKind.ALL_GATHER || callKind == CallKind.REDUCE_SCATTER) {
      near(Math.min(comm.size(), 4) * MIB, 1); // on a few ranks, each share is past a TCP step
    }
  }

  private void near(int bytes, int elementsPast) {
    ElementType type = anyType();
    Values values = pick(List.of(Values.EXACT, Values.INEXACT, Values.NANS));
    run(type, anyOp(type), Math.max(0, countFor(bytes, type) + elementsPast), values);
  }

  /**
   * Each share is large enough for a zero-copy send, and to fill a slot of a shared-memory queue.
   */
  void bufferKinds() {
    int count = 40 * KIB / Float.BYTES + 1;
    ReduceOp op = callKind.reduces() ? ReduceOp.SUM : null;
    for (BufferKind kind : BufferKind.values()) {
      // Only memory from allocate can make a call on a stream return before it is complete.
      boolean onStream = kind == BufferKind.ALLOCATED;
      for (boolean inPlace : new boolean[] {false, true}) {
        run(
            new TrialSpec(
                random.nextLong(),
                ElementType.FLOAT32,
                op,
                count,
                Values.INEXACT,
                kind,
                inPlace,
                false));
        run(
            new TrialSpec(
                random.nextLong(),
                ElementType.FLOAT32,
                op,
                count,
                Values.EXACT,
                onStream ? kind : null,
                inPlace,
                true));
      }
    }
  }

  void staged() {
    int count = countFor(STAGED_BYTES, ElementType.FLOAT32);
    ReduceOp op = callKind.reduces() ? ReduceOp.SUM : null;
    run(
        new TrialSpec(
            random.nextLong(),
            ElementType.FLOAT32,
            op,
            count,
            Values.EXACT,
            BufferKind.ARRAY,
            random.nextBoolean(),
            false));
  }

  private void run(ElementType type, @Nullable ReduceOp op, int count, Values values) {
    BufferKind kind =
        switch (random.nextInt(4)) {
          case 0 -> BufferKind.ALLOCATED;
          case 1 -> pick(List.of(BufferKind.values()));
          default -> null;
        };
    run(
        new TrialSpec(
            random.nextLong(),
            type,
            op,
            count,
            values,
            kind,
            random.nextBoolean(),
            random.nextBoolean()));
  }

  private void run(TrialSpec spec) {
    Trial.run(comm, spec, callKind::run);
  }

  private int countFor(int bytes, ElementType type) {
    return bytes / type.bytes() / (callKind.hasShares() ? comm.size() : 1);
  }

  /** From 16 to 8,191, with each power of two as likely as the next. */
  private int smallCount() {
    int least = 16 << random.nextInt(9);
    return least + random.nextInt(least);
  }

  /** Often {@code FLOAT32}, so that a backend with few types still meets most sizes. */
  private ElementType anyType() {
    return random.nextInt(3) == 0 ? ElementType.FLOAT32 : pick(List.of(ElementType.values()));
  }

  private @Nullable ReduceOp anyOp(ElementType type) {
    return callKind.reduces() ? pick(opsOf(type)) : null;
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** The ops that have a meaning for a type, stated apart from {@link ElementType#supports}. */
  static List<ReduceOp> opsOf(ElementType type) {
    return switch (type) {
      case BOOL -> List.of(ReduceOp.MIN, ReduceOp.MAX);
      case COMPLEX64, COMPLEX128 -> List.of(ReduceOp.SUM, ReduceOp.AVG);
      default ->
          Stream.of(ReduceOp.values())
              .filter(op -> op != ReduceOp.AVG || FloatFormat.of(type) != null)
              .toList();
    };
  }
}
