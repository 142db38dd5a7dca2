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

/**
 * Faults that end the communicator. One rank, the odd one, differs from the rest; the seed chooses
 * which.
 */
final class FailureChecks {
  private static final ReduceOp SUM = ReduceOp.SUM;

  /** A rank's role in a fault. The partner is the rank after the odd one. */
  private record Role(Communicator comm, int odd) {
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

  private FailureChecks(long seed) {
    this.seed = seed;
  }

  static List<Check> all(long seed) {
    FailureChecks checks = new FailureChecks(seed);
    return Stream.of(checks.collectives(), checks.messages(), List.of(checks.abort()))
        .flatMap(List::stream)
        .toList();
  }

  private List<Check> collectives() {
    return List.of(
        mismatch("call", FailureChecks::otherCall, "broadcast(8 x", "allReduce(8 x"),
        mismatch(
            "count",
            role -> role.allReduce(role.floats(role.choose(999, 1000)), SUM),
            "(999 x",
            "(1000 x"),
        mismatch(
            "count, one side empty",
            role -> role.allReduce(role.floats(role.choose(0, 5)), SUM),
            "(0 x",
            "(5 x"),
        mismatch(
            "count, across algorithms",
            role -> role.comm.allReduce(new float[role.choose(7, 500_000)], SUM),
            "(7 x",
            "(500000 x"),
        mismatch(
            "type",
            role ->
                role.allReduce(
                    role.floats(8).as(role.choose(ElementType.INT32, ElementType.FLOAT32)), SUM),
            "x INT32",
            "x FLOAT32"),
        mismatch(
            "op",
            role -> role.allReduce(role.floats(50_000), role.choose(ReduceOp.MAX, SUM)),
            "MAX)",
            "SUM)"),
        mismatch(
            "root",
            role -> role.comm.broadcast(role.floats(50_000), role.choose(1, 0)),
            "root 0)",
            "root 1)"),
        mismatch(
            "fused split",
            role ->
                role.comm.allReduce(
                    List.of(role.floats(role.choose(3, 5)), role.floats(role.choose(5, 3))), SUM),
            "list of 8 x",
            "split"),
        mismatch("all-to-all count", FailureChecks::otherShare, "allToAll(2 x", "allToAll(3 x"),
        mismatch("on a stream", FailureChecks::onStream, "(999 x", "(1000 x"));
  }

  private List<Check> messages() {
    return List.of(
        mismatch("all-to-all counts", FailureChecks::otherCounts, "send(2 x", "recv(1 x"),
        mismatch(
            "message count",
            role -> message(role, role.floats(role.choose(50_000, 40_000))),
            "send(50000 x",
            "recv(40000 x"),
        mismatch(
            "message type",
            role ->
                message(
                    role, role.floats(8).as(role.choose(ElementType.INT32, ElementType.FLOAT32))),
            "send(8 x INT32",
            "recv(8 x FLOAT32"),
        mismatch(
            "send against a collective",
            FailureChecks::sendAgainstCollective,
            "send(8 x",
            "allReduce(8 x"),
        mismatch(
            "everyone sends first",
            role -> role.comm.send(role.floats(8), (role.comm.rank() + 1) % role.comm.size()),
            "send(8 x",
            "circle"));
  }

  private static void otherCall(Role role) {
    if (role.isOdd()) {
      role.comm.broadcast(role.floats(8), role.odd);
    } else {
      role.allReduce(role.floats(8), SUM);
    }
  }

  private static void otherShare(Role role) {
    long total = (long) role.choose(2, 3) * role.comm.size();
    role.comm.allToAll(role.floats(total), role.floats(total));
  }

  private static void onStream(Role role) {
    XcclBuffer buffer = role.floats(role.choose(999, 1000));
    XcclStream stream = role.comm.newStream();
    role.comm.allReduce(buffer, buffer, SUM, stream);
    stream.synchronize();
  }

  private static void otherCounts(Role role) {
    int size = role.comm.size();
    long[] received = LongStream.generate(() -> 1).limit(size).toArray();
    long[] sent = received.clone();
    sent[role.partner()] = role.choose(2, 1);
    role.comm.allToAll(role.floats(Arrays.stream(sent).sum()), sent, role.floats(size), received);
    if (!role.isOdd() && role.comm.rank() != role.partner()) {
      role.comm.barrier();
    }
  }

  private static void message(Role role, XcclBuffer buffer) {
    if (role.isOdd()) {
      role.comm.send(buffer, role.partner());
    } else if (role.comm.rank() == role.partner()) {
      role.comm.recv(buffer, role.odd);
    } else {
      role.comm.barrier();
    }
  }

  private static void sendAgainstCollective(Role role) {
    if (role.isOdd()) {
      role.comm.send(role.floats(8), role.partner());
    } else {
      role.allReduce(role.floats(8), SUM);
    }
  }

  private Check mismatch(String name, Consumer<Role> fault, String... sides) {
    return failure("mismatch: " + name, XcclMismatchException.class, fault, sides);
  }

  private Check abort() {
    return failure(
        "abort: ends every rank with the cause",
        XcclAbortedException.class,
        role -> {
          if (role.isOdd()) {
            role.comm.abort(new IllegalStateException("out of cheese"));
          }
          role.allReduce(role.floats(50_000), SUM);
        },
        "out of cheese");
  }

  /** Every rank must meet the error in the faulty call, and again in the call after it. */
  private Check failure(
      String name,
      Class<? extends XcclException> error,
      Consumer<Role> fault,
      String... fragments) {
    return new Check(
        name,
        true,
        comm -> {
          if (comm.size() == 1) {
            return;
          }
          Role role =
              new Role(comm, new SplittableRandom(seed + name.hashCode()).nextInt(comm.size()));
          Expect.thrown(error, () -> fault.accept(role), fragments);
          Expect.thrown(error, comm::barrier, fragments);
        });
  }
}
