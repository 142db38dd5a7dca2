package org.xccl.contract;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.XcclStream;
import org.xccl.XcclUnsupportedException;

/**
 * One rank's run of one {@link TrialSpec}. It makes the buffers, and checks and frees them after.
 */
final class Trial {
  /** The two buffers of a call. */
  record Buffers(XcclBuffer send, XcclBuffer recv) {}

  private static final byte UNWRITTEN = 0x33;

  private final Communicator comm;
  private final TrialSpec spec;
  private final Inputs inputs;
  private final SplittableRandom agreed;
  private final SplittableRandom own;
  private final boolean inPlace;
  private final List<GuardedBuffer> guardedBuffers = new ArrayList<>();
  private @Nullable XcclStream stream;

  private Trial(Communicator comm, TrialSpec spec) {
    this.comm = comm;
    this.spec = spec;
    inputs = new Inputs(spec, comm.size());
    agreed = new SplittableRandom(spec.seed() - 1);
    own = new SplittableRandom(spec.seed() + 1 + comm.rank());
    inPlace = spec.kind() == null ? own.nextBoolean() : spec.inPlace();
  }

  static void run(Communicator comm, TrialSpec spec, Consumer<Trial> body) {
    Trial trial = new Trial(comm, spec);
    Expect.within(trial::toString, () -> trial.perform(body));
  }

  /** After a failure, the buffers and the stream go with the communicator. */
  private void perform(Consumer<Trial> body) {
    try {
      body.accept(this);
    } catch (XcclUnsupportedException refusal) {
      if (spec.op() == null || isOnCpu()) {
        throw refusal;
      }
      Expect.mentions(refusal, spec.type().name());
      Expect.usable(comm);
    }
    if (stream != null) {
      stream.close();
    }
    guardedBuffers.forEach(GuardedBuffer::verifyUntouched);
    guardedBuffers.forEach(GuardedBuffer::close);
  }

  Communicator comm() {
    return comm;
  }

  TrialSpec spec() {
    return spec;
  }

  int count() {
    return spec.count();
  }

  ReduceOp op() {
    return requireNonNull(spec.op());
  }

  Inputs inputs() {
    return inputs;
  }

  boolean isOnCpu() {
    return comm.backend().name().equals("cpu");
  }

  /** A number below {@code bound} that is the same on every rank. */
  int agreeOn(int bound) {
    return agreed.nextInt(bound);
  }

  /** Counts, the same on every rank, that add up to {@code total}. Some are often 0. */
  long[] split(int total, int parts) {
    long[] counts = new long[parts];
    int left = total;
    for (int i = 1; i < parts; i++) {
      counts[i] = agreeOn(4) == 0 ? 0 : agreeOn(2 * left / (parts - i + 1) + 1);
      left -= (int) counts[i];
    }
    counts[0] = left;
    return counts;
  }

  /** Part of this rank's input, which the call must not change. */
  XcclBuffer source(long first, long count) {
    return place(inputs.of(comm.rank(), first, count), false);
  }

  /** Part of this rank's input, which the call replaces. */
  XcclBuffer replaced(long first, long count) {
    return place(inputs.of(comm.rank(), first, count), true);
  }

  XcclBuffer target(long count) {
    byte[] bytes = new byte[Math.toIntExact(count * spec.type().bytes())];
    Arrays.fill(bytes, UNWRITTEN);
    return place(bytes, true);
  }

  /** In place, the shorter buffer lies {@code offset} elements into the longer. */
  Buffers buffers(long sendCount, long recvCount, long offset) {
    if (!inPlace) {
      return new Buffers(source(0, sendCount), target(recvCount));
    }
    if (sendCount >= recvCount) {
      XcclBuffer send = replaced(0, sendCount);
      return new Buffers(send, send.slice(offset, recvCount));
    }
    XcclBuffer recv = target(recvCount);
    XcclBuffer send = recv.slice(offset, sendCount);
    GuardedBuffer.write(send, inputs.of(comm.rank(), 0, sendCount));
    return new Buffers(send, recv);
  }

  private XcclBuffer place(byte[] contents, boolean written) {
    BufferKind[] kinds = BufferKind.values();
    BufferKind kind = spec.kind() != null ? spec.kind() : kinds[own.nextInt(kinds.length)];
    GuardedBuffer guarded = new GuardedBuffer(comm, spec.type(), kind, own, contents, written);
    guardedBuffers.add(guarded);
    return guarded.buffer();
  }

  /** Makes a call in whichever of its two forms the shape asks for. */
  void call(Runnable plain, Consumer<XcclStream> streamed) {
    if (!spec.onStream()) {
      plain.run();
      return;
    }
    if (stream == null) {
      stream = comm.newStream();
    }
    streamed.accept(stream);
  }

  /** What a buffer holds once the calls so far are complete. */
  byte[] read(XcclBuffer buffer) {
    if (stream != null) {
      stream.synchronize();
    }
    return GuardedBuffer.read(buffer);
  }

  /** The buffer must hold {@code rank}'s input from element {@code first}. */
  void expectInput(XcclBuffer buffer, int rank, long first) {
    Expect.sameBytes(
        read(buffer), inputs.of(rank, first, buffer.count()), "the data from rank " + rank);
  }

  /** The buffer must hold the reduction of all inputs from element {@code first}. */
  void expectReduction(XcclBuffer buffer, long first) {
    new Reference(spec, inputs).verify(read(buffer), first);
  }

  @Override
  public String toString() {
    return "%d x %s%s, %s, %s, %s"
        .formatted(
            spec.count(),
            spec.type(),
            spec.op() == null ? "" : ", " + spec.op() + " of " + spec.values() + " values",
            inPlace ? "in place if it can be" : "out of place",
            stream == null ? "no stream" : "on a stream",
            guardedBuffers);
  }
}
