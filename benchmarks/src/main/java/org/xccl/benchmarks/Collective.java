package org.xccl.benchmarks;

import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/** The calls that are timed. A size is that of the larger of a rank's two buffers. */
enum Collective {
  ALL_REDUCE,
  ALL_REDUCE_IN_PLACE,
  ALL_GATHER,
  REDUCE_SCATTER,
  BROADCAST,
  REDUCE,
  SEND_RECV;

  /** The call, on two {@code FLOAT32} buffers of one size. */
  Runnable on(Communicator comm, XcclBuffer in, XcclBuffer out) {
    long share = in.count() / comm.size();
    XcclBuffer inShare = in.slice(0, share);
    XcclBuffer outShare = out.slice(0, share);
    XcclBuffer inShares = in.slice(0, share * comm.size());
    XcclBuffer outShares = out.slice(0, share * comm.size());
    return switch (this) {
      case ALL_REDUCE -> () -> comm.allReduce(in, out, ReduceOp.SUM);
      case ALL_REDUCE_IN_PLACE -> () -> comm.allReduce(out, out, ReduceOp.SUM);
      case ALL_GATHER -> () -> comm.allGather(inShare, outShares);
      case REDUCE_SCATTER -> () -> comm.reduceScatter(inShares, outShare, ReduceOp.SUM);
      case BROADCAST -> () -> comm.broadcast(out, 0);
      case REDUCE -> () -> comm.reduce(in, out, ReduceOp.SUM, 0);
      case SEND_RECV ->
          () ->
              comm.group(() -> {
                comm.send(in, (comm.rank() + 1) % comm.size());
                comm.recv(out, (comm.rank() + comm.size() - 1) % comm.size());
              });
    };
  }

  /** What one call leaves in {@code out[index]}, when both buffers of every rank held its input. */
  float expected(int rank, int ranks, int count, int index) {
    int share = count / ranks;
    return switch (this) {
      case ALL_REDUCE, ALL_REDUCE_IN_PLACE -> sum(ranks, index);
      case ALL_GATHER ->
          index < share * ranks ? input(index / share, index % share) : input(rank, index);
      case REDUCE_SCATTER -> index < share ? sum(ranks, rank * share + index) : input(rank, index);
      case BROADCAST -> input(0, index);
      case REDUCE -> rank == 0 ? sum(ranks, index) : input(rank, index);
      case SEND_RECV -> input((rank + ranks - 1) % ranks, index);
    };
  }

  static float input(int rank, int index) {
    return rank + 1 + index % 1021;
  }

  private static float sum(int ranks, int index) {
    return ranks * input(0, index) + ranks * (ranks - 1) / 2f;
  }
}
