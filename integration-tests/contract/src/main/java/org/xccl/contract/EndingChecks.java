package org.xccl.contract;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclAbortedException;
import org.xccl.XcclBuffer;
import org.xccl.XcclException;
import org.xccl.XcclMismatchException;
import org.xccl.XcclStream;

/** Faults that end the communicator. One rank, drawn from the seed, is the odd one out. */
final class EndingChecks {
  private static final ReduceOp SUM = ReduceOp.SUM;

  /** A rank's part in a fault. The partner is the rank after the odd one. */
  private record Part(Communicator comm, int odd) {
    boolean isOdd() {
      return comm.rank() == odd;
    }

    int partner() {
      return (odd + 1) % comm.size();
    }

    <T> T choose(T oddOnes, T others) {
      return isOdd() ? oddOnes : others;
    }

    XcclBuffer floats(long count) {
      return comm.allocate(ElementType.FLOAT32, count);
    }

    void allReduce(XcclBuffer buffer, ReduceOp op) {
      comm.allReduce(buffer, buffer, op);
    }
  }

  private final long seed;

  private EndingChecks(long seed) {
    this.seed = seed;
  }

  static List<Check> all(long seed) {
    EndingChecks checks = new EndingChecks(seed);
    return Stream.of(checks.collectives(), checks.messages(), List.of(checks.abort()))
        .flatMap(List::stream)
        .toList();
  }

  private List<Check> collectives() {
    return List.of(
        mismatch("call", EndingChecks::otherCall, "broadcast(8 x", "allReduce(8 x"),
        mismatch(
            "count",
            part -> part.allReduce(part.floats(part.choose(999, 1000)), SUM),
            "(999 x",
            "(1000 x"),
        mismatch(
            "count, one side empty",
            part -> part.allReduce(part.floats(part.choose(0, 5)), SUM),
            "(0 x",
            "(5 x"),
        mismatch(
            "count, across algorithms",
            part -> part.comm.allReduce(new float[part.choose(7, 500_000)], SUM),
            "(7 x",
            "(500000 x"),
        mismatch(
            "type",
            part ->
                part.allReduce(
                    part.floats(8).as(part.choose(ElementType.INT32, ElementType.FLOAT32)), SUM),
            "x INT32",
            "x FLOAT32"),
        mismatch(
            "op",
            part -> part.allReduce(part.floats(50_000), part.choose(ReduceOp.MAX, SUM)),
            "MAX)",
            "SUM)"),
        mismatch(
            "root",
            part -> part.comm.broadcast(part.floats(50_000), part.choose(1, 0)),
            "root 0)",
            "root 1)"),
        mismatch(
            "fused split",
            part ->
                part.comm.allReduce(
                    List.of(part.floats(part.choose(3, 5)), part.floats(part.choose(5, 3))), SUM),
            "list of 8 x",
            "split"),
        mismatch("all-to-all count", EndingChecks::otherShare, "allToAll(2 x", "allToAll(3 x"),
        mismatch("on a stream", EndingChecks::onStream, "(999 x", "(1000 x"));
  }

  private List<Check> messages() {
    return List.of(
        mismatch("all-to-all counts", EndingChecks::otherCounts, "send(2 x", "recv(1 x"),
        mismatch(
            "message count",
            part -> message(part, part.floats(part.choose(50_000, 40_000))),
            "send(50000 x",
            "recv(40000 x"),
        mismatch(
            "message type",
            part ->
                message(
                    part, part.floats(8).as(part.choose(ElementType.INT32, ElementType.FLOAT32))),
            "send(8 x INT32",
            "recv(8 x FLOAT32"),
        mismatch(
            "send against a collective",
            EndingChecks::sendAgainstCollective,
            "send(8 x",
            "allReduce(8 x"),
        mismatch(
            "everyone sends first",
            part -> part.comm.send(part.floats(8), (part.comm.rank() + 1) % part.comm.size()),
            "send(8 x",
            "circle"));
  }

  private static void otherCall(Part part) {
    if (part.isOdd()) {
      part.comm.broadcast(part.floats(8), part.odd);
    } else {
      part.allReduce(part.floats(8), SUM);
    }
  }

  private static void otherShare(Part part) {
    long total = (long) part.choose(2, 3) * part.comm.size();
    part.comm.allToAll(part.floats(total), part.floats(total));
  }

  private static void onStream(Part part) {
    XcclBuffer buffer = part.floats(part.choose(999, 1000));
    XcclStream stream = part.comm.newStream();
    part.comm.allReduce(buffer, buffer, SUM, stream);
    stream.synchronize();
  }

  private static void otherCounts(Part part) {
    int size = part.comm.size();
    long[] received = LongStream.generate(() -> 1).limit(size).toArray();
    long[] sent = received.clone();
    sent[part.partner()] = part.choose(2, 1);
    part.comm.allToAll(part.floats(Arrays.stream(sent).sum()), sent, part.floats(size), received);
    if (!part.isOdd() && part.comm.rank() != part.partner()) {
      part.comm.barrier();
    }
  }

  private static void message(Part part, XcclBuffer buffer) {
    if (part.isOdd()) {
      part.comm.send(buffer, part.partner());
    } else if (part.comm.rank() == part.partner()) {
      part.comm.recv(buffer, part.odd);
    } else {
      part.comm.barrier();
    }
  }

  private static void sendAgainstCollective(Part part) {
    if (part.isOdd()) {
      part.comm.send(part.floats(8), part.partner());
    } else {
      part.allReduce(part.floats(8), SUM);
    }
  }

  private Check mismatch(String name, Consumer<Part> fault, String... sides) {
    return ending("mismatch: " + name, XcclMismatchException.class, fault, sides);
  }

  private Check abort() {
    return ending(
        "abort: ends every rank with the cause",
        XcclAbortedException.class,
        part -> {
          if (part.isOdd()) {
            part.comm.abort(new IllegalStateException("out of cheese"));
          }
          part.allReduce(part.floats(50_000), SUM);
        },
        "out of cheese");
  }

  /** Every rank must meet the error in the faulty call, and again in the call after it. */
  private Check ending(
      String name, Class<? extends XcclException> error, Consumer<Part> fault, String... words) {
    return new Check(
        name,
        true,
        comm -> {
          if (comm.size() == 1) {
            return;
          }
          Part part =
              new Part(comm, new SplittableRandom(seed + name.hashCode()).nextInt(comm.size()));
          Expect.thrown(error, () -> fault.accept(part), words);
          Expect.thrown(error, comm::barrier, words);
        });
  }
}
