package org.xccl.contract;

import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;

/** The collectives that only move data, each made once and compared bit for bit. */
final class DataMovementCalls {
  private DataMovementCalls() {}

  static void broadcast(Trial trial) {
    Communicator comm = trial.comm();
    int root = trial.agreeOn(comm.size());
    XcclBuffer buffer =
        comm.rank() == root ? trial.source(0, trial.count()) : trial.target(trial.count());
    trial.call(() -> comm.broadcast(buffer, root), stream -> comm.broadcast(buffer, root, stream));
    trial.expectInput(buffer, root, 0);
  }

  static void allGather(Trial trial) {
    Communicator comm = trial.comm();
    long[] counts = equalCounts(trial);
    Trial.Buffers buffers = gathering(trial, counts);
    trial.call(
        () -> comm.allGather(buffers.send(), buffers.recv()),
        stream -> comm.allGather(buffers.send(), buffers.recv(), stream));
    expectParts(trial, buffers.recv(), counts, peer -> 0);
  }

  static void allGatherVarying(Trial trial) {
    int size = trial.comm().size();
    long[] counts = trial.split(trial.count() * size, size);
    Trial.Buffers buffers = gathering(trial, counts);
    trial.comm().allGather(buffers.send(), buffers.recv(), counts);
    expectParts(trial, buffers.recv(), counts, peer -> 0);
  }

  static void allGatherBytes(Trial trial) {
    Communicator comm = trial.comm();
    long[] counts = trial.split(trial.count() * comm.size(), comm.size());
    byte[][] each = comm.allGather(trial.inputs().of(comm.rank(), 0, counts[comm.rank()]));
    Expect.that(each.length == comm.size(), "there are " + each.length + " parts");
    for (int peer = 0; peer < comm.size(); peer++) {
      Expect.sameBytes(
          each[peer], trial.inputs().of(peer, 0, counts[peer]), "the part of rank " + peer);
    }
  }

  static void allToAll(Trial trial) {
    Communicator comm = trial.comm();
    long total = (long) trial.count() * comm.size();
    Trial.Buffers buffers = trial.buffers(total, total, 0);
    comm.allToAll(buffers.send(), buffers.recv());
    expectParts(trial, buffers.recv(), equalCounts(trial), peer -> comm.rank() * trial.count());
  }

  static void allToAllVarying(Trial trial) {
    Communicator comm = trial.comm();
    int rank = comm.rank();
    long[][] sent = new long[comm.size()][];
    Arrays.setAll(sent, from -> trial.split(trial.count() * comm.size(), comm.size()));
    // Only a rank that receives what it sends, peer by peer, can work in place.
    boolean symmetric = trial.agreeOn(2) == 0;
    for (int from = 0; symmetric && from < sent.length; from++) {
      for (int to = 0; to < from; to++) {
        sent[from][to] = sent[to][from];
      }
    }
    long[] received = Arrays.stream(sent).mapToLong(row -> row[rank]).toArray();
    long total = sumBefore(sent[rank], comm.size());
    Trial.Buffers buffers =
        symmetric
            ? trial.buffers(total, total, 0)
            : new Trial.Buffers(
                trial.source(0, total), trial.target(sumBefore(received, comm.size())));
    comm.allToAll(buffers.send(), sent[rank], buffers.recv(), received);
    expectParts(trial, buffers.recv(), received, peer -> (int) sumBefore(sent[peer], rank));
  }

  private static Trial.Buffers gathering(Trial trial, long[] counts) {
    int rank = trial.comm().rank();
    return trial.buffers(counts[rank], sumBefore(counts, counts.length), sumBefore(counts, rank));
  }

  /** Each rank's part must be its input from the element that {@code first} gives for it. */
  private static void expectParts(
      Trial trial, XcclBuffer recv, long[] counts, IntUnaryOperator first) {
    for (int peer = 0; peer < counts.length; peer++) {
      trial.expectInput(
          recv.slice(sumBefore(counts, peer), counts[peer]), peer, first.applyAsInt(peer));
    }
  }

  private static long[] equalCounts(Trial trial) {
    long[] counts = new long[trial.comm().size()];
    Arrays.fill(counts, trial.count());
    return counts;
  }

  private static long sumBefore(long[] counts, int end) {
    return Arrays.stream(counts, 0, end).sum();
  }
}
