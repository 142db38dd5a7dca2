package org.xccl.contract;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;

/** The calls that reduce, each made once and compared with the {@link Reference}. */
final class ReductionCalls {
  private ReductionCalls() {}

  static void allReduce(Trial trial) {
    Communicator comm = trial.comm();
    Trial.Buffers buffers = trial.buffers(trial.count(), trial.count(), 0);
    trial.call(
        () -> comm.allReduce(buffers.send(), buffers.recv(), trial.op()),
        stream -> comm.allReduce(buffers.send(), buffers.recv(), trial.op(), stream));
    trial.expectReduction(buffers.recv(), 0);
    expectSameBitsEverywhere(trial, List.of(buffers.recv()));
  }

  static void fusedAllReduce(Trial trial) {
    List<XcclBuffer> buffers = new ArrayList<>();
    long first = 0;
    for (long count : trial.split(trial.count(), 1 + trial.agreeOn(6))) {
      buffers.add(trial.replaced(first, count));
      first += count;
    }
    trial.comm().allReduce(buffers, trial.op());
    first = 0;
    for (XcclBuffer buffer : buffers) {
      trial.expectReduction(buffer, first);
      first += buffer.count();
    }
    expectSameBitsEverywhere(trial, buffers);
  }

  static void reduce(Trial trial) {
    Communicator comm = trial.comm();
    int root = trial.agreeOn(comm.size());
    if (comm.rank() == root) {
      Trial.Buffers buffers = trial.buffers(trial.count(), trial.count(), 0);
      reduce(trial, buffers.send(), buffers.recv(), root);
      trial.expectReduction(buffers.recv(), 0);
    } else {
      // Off the root, a recv that is given must be left alone.
      XcclBuffer recv = trial.agreeOn(3) == 0 ? trial.source(1, trial.count()) : null;
      reduce(trial, trial.source(0, trial.count()), recv, root);
    }
  }

  private static void reduce(Trial trial, XcclBuffer send, @Nullable XcclBuffer recv, int root) {
    trial.call(
        () -> trial.comm().reduce(send, recv, trial.op(), root),
        stream -> trial.comm().reduce(send, recv, trial.op(), root, stream));
  }

  static void reduceScatter(Trial trial) {
    Communicator comm = trial.comm();
    long share = trial.count();
    Trial.Buffers buffers = trial.buffers(share * comm.size(), share, share * comm.rank());
    trial.call(
        () -> comm.reduceScatter(buffers.send(), buffers.recv(), trial.op()),
        stream -> comm.reduceScatter(buffers.send(), buffers.recv(), trial.op(), stream));
    trial.expectReduction(buffers.recv(), share * comm.rank());
  }

  private static void expectSameBitsEverywhere(Trial trial, List<XcclBuffer> results) {
    boolean fixedByReference = FloatFormat.of(trial.spec().type()) == null;
    if (fixedByReference || (trial.spec().values() == Values.NANS && !trial.isOnCpu())) {
      return;
    }
    CRC32 digest = new CRC32();
    results.forEach(result -> digest.update(trial.read(result)));
    long[] digests = new long[trial.comm().size()];
    trial.comm().allGather(XcclBuffer.of(new long[] {digest.getValue()}), XcclBuffer.of(digests));
    Expect.that(
        Arrays.stream(digests).allMatch(each -> each == digests[0]),
        "the ranks got different bits, with the checksums " + Arrays.toString(digests));
  }
}
