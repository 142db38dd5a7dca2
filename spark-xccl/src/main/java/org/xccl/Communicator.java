package org.xccl;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;
import org.xccl.core.Arguments;
import org.xccl.core.CallExecutor;
import org.xccl.core.FusionBuffer;
import org.xccl.core.Lease;
import org.xccl.memory.Memory;
import org.xccl.spi.Call;
import org.xccl.spi.Operation;

/**
 * One rank's end of a group that communicates. Every rank must make the same collective calls in
 * the same order, with the same count, type, op and root; ranks that do not get an {@link
 * XcclMismatchException}. One thread at a time uses it, except that any may call {@link #abort}.
 *
 * <p>A call without a stream is complete when it returns. In place means that {@code send} and
 * {@code recv} are the same memory, or for all-gather and reduce-scatter that the smaller is this
 * rank's slice of the larger. Any other overlap is refused.
 *
 * <p>A bad argument is an {@link IllegalArgumentException}, and leaves the communicator usable.
 */
public final class Communicator implements AutoCloseable {
  private final Backend backend;
  private final Lease lease;
  private final CallExecutor executor;
  private final int rank;
  private final int size;
  private final FusionBuffer fusionBuffer = new FusionBuffer();

  /** The sends and receives of the open group. Only the thread that opened it may touch this. */
  private @Nullable P2pGroup group;

  Communicator(Backend backend, Lease lease) {
    this.backend = backend;
    this.lease = lease;
    this.executor = lease.executor();
    this.rank = lease.state().bootstrap().rank();
    this.size = lease.state().bootstrap().size();
  }

  public Backend backend() {
    return backend;
  }

  public int rank() {
    return rank;
  }

  /** The number of ranks. */
  public int size() {
    return size;
  }

  /** This rank's place among the ranks of its host. */
  public int localRank() {
    return lease.state().topology().localRank();
  }

  /** The index of this rank's device in this process; empty without one. */
  public OptionalInt device() {
    return lease.state().backendComm().device();
  }

  /** How data travels, such as {@code "shared memory"} or {@code "TCP"}. */
  public String transport() {
    return lease.state().backendComm().transport();
  }

  /**
   * Gives zeroed memory of the kind that this backend moves fastest: on the device, or shared with
   * the host's other ranks. Other ranks take no part. It is freed with the communicator at the
   * latest.
   *
   * @throws XcclException if memory runs out, which leaves the communicator usable
   */
  public XcclBuffer allocate(ElementType type, long count) {
    return new XcclBuffer(lease.allocate(Arguments.bytes(count, type)), type, null, lease);
  }

  /** Makes a stream on this rank's device. It is destroyed with the communicator at the latest. */
  public XcclStream newStream() {
    return new XcclStream(lease.newStream(), lease);
  }

  /** Replaces each element with its reduction over all ranks. */
  public void allReduce(double[] values, ReduceOp op) {
    allReduceArray(values, ElementType.FLOAT64, op);
  }

  /** Replaces each element with its reduction over all ranks. */
  public void allReduce(float[] values, ReduceOp op) {
    allReduceArray(values, ElementType.FLOAT32, op);
  }

  /** Replaces each element with its reduction over all ranks. */
  public void allReduce(long[] values, ReduceOp op) {
    allReduceArray(values, ElementType.INT64, op);
  }

  private void allReduceArray(Object array, ElementType type, ReduceOp op) {
    Preconditions.notNull(array, "values");
    Arguments.op(op, type);
    Call call = begin(Operation.ALL_REDUCE, type, null);
    Memory memory = call.wrap(array);
    executor.finish(call.reducing(op).on(memory, memory, memory.bytes() / type.bytes()));
  }

  /** Gives every rank the reduction of all ranks' {@code send}, with the same bits on each. */
  public void allReduce(XcclBuffer send, XcclBuffer recv, ReduceOp op) {
    allReduceOn(send, recv, op, null);
  }

  /** The same, ordered on a stream. */
  public void allReduce(XcclBuffer send, XcclBuffer recv, ReduceOp op, XcclStream stream) {
    allReduceOn(send, recv, op, requireStream(stream));
  }

  private void allReduceOn(
      XcclBuffer send, XcclBuffer recv, ReduceOp op, @Nullable XcclStream stream) {
    Memory from = XcclBuffer.readable(send, "send");
    Memory to = checkRecv(recv, send, send.count(), "as many as send");
    Arguments.inPlaceOrApart(from, to, 0);
    Arguments.op(op, send.type());
    executor.finish(
        begin(Operation.ALL_REDUCE, send.type(), stream).reducing(op).on(from, to, send.count()));
  }

  /** All-reduces many buffers of one type in place, at about the cost of one large one. */
  public void allReduce(List<XcclBuffer> buffers, ReduceOp op) {
    List<Memory> memories = new ArrayList<>();
    for (XcclBuffer buffer : Preconditions.notNull(buffers, "buffers")) {
      memories.add(XcclBuffer.writable(buffer, "A buffer in the list"));
      Arguments.sameType(buffers.get(0).type(), buffer.type());
    }
    Arguments.apart(memories, List.of(), "Two buffers in the list");
    ElementType type = buffers.isEmpty() ? ElementType.FLOAT32 : buffers.get(0).type();
    Arguments.op(op, type);
    fusionBuffer.allReduce(
        lease, begin(Operation.FUSED_ALL_REDUCE, type, null).reducing(op), memories);
  }

  /** Copies the root's buffer into every other rank's. */
  public void broadcast(XcclBuffer buffer, int root) {
    broadcastOn(buffer, root, null);
  }

  /** The same, ordered on a stream. */
  public void broadcast(XcclBuffer buffer, int root, XcclStream stream) {
    broadcastOn(buffer, root, requireStream(stream));
  }

  private void broadcastOn(XcclBuffer buffer, int root, @Nullable XcclStream stream) {
    Arguments.rank(root, size, "root");
    Memory from = root == rank ? XcclBuffer.readable(buffer, "buffer") : Memory.NONE;
    Memory to = root == rank ? Memory.NONE : XcclBuffer.writable(buffer, "buffer");
    executor.finish(
        begin(Operation.BROADCAST, buffer.type(), stream)
            .rootedAt(root)
            .on(from, to, buffer.count()));
  }

  /**
   * Gives the root the reduction of all ranks' {@code send}. Elsewhere {@code recv} is not used.
   */
  public void reduce(XcclBuffer send, @Nullable XcclBuffer recv, ReduceOp op, int root) {
    reduceOn(send, recv, op, root, null);
  }

  /** The same, ordered on a stream. */
  public void reduce(
      XcclBuffer send, @Nullable XcclBuffer recv, ReduceOp op, int root, XcclStream stream) {
    reduceOn(send, recv, op, root, requireStream(stream));
  }

  private void reduceOn(
      XcclBuffer send,
      @Nullable XcclBuffer recv,
      ReduceOp op,
      int root,
      @Nullable XcclStream stream) {
    Arguments.rank(root, size, "root");
    Memory from = XcclBuffer.readable(send, "send");
    Memory to = root == rank ? checkRecv(recv, send, send.count(), "as many as send") : Memory.NONE;
    Arguments.inPlaceOrApart(from, to, 0);
    Arguments.op(op, send.type());
    executor.finish(
        begin(Operation.REDUCE, send.type(), stream)
            .reducing(op)
            .rootedAt(root)
            .on(from, to, send.count()));
  }

  /** Gives every rank all ranks' {@code send}, in rank order. */
  public void allGather(XcclBuffer send, XcclBuffer recv) {
    allGatherOn(send, recv, null);
  }

  /** The same, ordered on a stream. */
  public void allGather(XcclBuffer send, XcclBuffer recv, XcclStream stream) {
    allGatherOn(send, recv, requireStream(stream));
  }

  private void allGatherOn(XcclBuffer send, XcclBuffer recv, @Nullable XcclStream stream) {
    Memory from = XcclBuffer.readable(send, "send");
    Memory to = checkRecv(recv, send, send.count() * size, "send's count for each rank");
    Arguments.inPlaceOrApart(from, to, rank * from.bytes());
    executor.finish(begin(Operation.ALL_GATHER, send.type(), stream).on(from, to, send.count()));
  }

  /** All-gathers parts of different lengths. Every rank passes the same {@code counts}. */
  public void allGather(XcclBuffer send, XcclBuffer recv, long[] counts) {
    Memory from = XcclBuffer.readable(send, "send");
    Memory to = XcclBuffer.writable(recv, "recv");
    Arguments.sameType(send.type(), recv.type());
    long[] checked = Arguments.counts(counts, size, recv.count(), "counts");
    Arguments.count(send.count(), checked[rank], "send", "this rank's entry in counts");
    Arguments.inPlaceOrApart(from, to, Arrays.stream(checked, 0, rank).sum() * send.type().bytes());
    executor.finish(
        begin(Operation.ALL_GATHER_VARYING, send.type(), null)
            .withCounts(checked)
            .on(from, to, recv.count()));
  }

  /** Gives every rank each rank's bytes, in rank order. Their lengths may differ. */
  public byte[][] allGather(byte[] bytes) {
    Preconditions.notNull(bytes, "bytes");
    byte[][] each = new byte[size][];
    executor.reserving(() -> allGatherLengthsThenBytes(bytes, each));
    return each;
  }

  private void allGatherLengthsThenBytes(byte[] bytes, byte[][] each) {
    long[] lengths = new long[size];
    allGather(XcclBuffer.of(new long[] {bytes.length}), XcclBuffer.of(lengths));
    Arrays.setAll(each, peer -> new byte[(int) lengths[peer]]);
    long total = Arrays.stream(lengths).sum();
    if (total > FusionBuffer.SMALL_BYTES) {
      // Broadcast into each result, since together they may be more than one array can hold.
      System.arraycopy(bytes, 0, each[rank], 0, bytes.length);
      for (int peer = 0; peer < size; peer++) {
        broadcast(XcclBuffer.of(each[peer]), peer);
      }
    } else {
      ByteBuffer all = ByteBuffer.allocate((int) total);
      allGather(XcclBuffer.of(bytes), XcclBuffer.of(all.array()), lengths);
      Arrays.stream(each).forEach(all::get);
    }
  }

  /** Reduces all ranks' {@code send}, and gives rank r the r-th equal share of the result. */
  public void reduceScatter(XcclBuffer send, XcclBuffer recv, ReduceOp op) {
    reduceScatterOn(send, recv, op, null);
  }

  /** The same, ordered on a stream. */
  public void reduceScatter(XcclBuffer send, XcclBuffer recv, ReduceOp op, XcclStream stream) {
    reduceScatterOn(send, recv, op, requireStream(stream));
  }

  private void reduceScatterOn(
      XcclBuffer send, XcclBuffer recv, ReduceOp op, @Nullable XcclStream stream) {
    Memory from = XcclBuffer.readable(send, "send");
    Memory to = XcclBuffer.writable(recv, "recv");
    Arguments.sameType(send.type(), recv.type());
    Arguments.count(send.count(), recv.count() * size, "send", "recv's count for each rank");
    Arguments.inPlaceOrApart(to, from, rank * to.bytes());
    Arguments.op(op, send.type());
    executor.finish(
        begin(Operation.REDUCE_SCATTER, send.type(), stream)
            .reducing(op)
            .on(from, to, recv.count()));
  }

  /** Sends the r-th equal share of {@code send} to rank r, and fills {@code recv} in rank order. */
  public void allToAll(XcclBuffer send, XcclBuffer recv) {
    XcclBuffer.readable(send, "send");
    checkRecv(recv, send, send.count(), "as many as send");
    Preconditions.check(
        send.count() % size == 0,
        "send has %s elements, which %s ranks cannot share equally.",
        send.count(),
        size);
    long[] counts = new long[size];
    Arrays.fill(counts, send.count() / size);
    P2pGroup p2p = P2pGroup.allToAll(rank, send, counts, recv, counts);
    executor.finish(
        p2p.fill(
            begin(Operation.ALL_TO_ALL, send.type(), null)
                .on(Memory.NONE, Memory.NONE, counts[0])));
  }

  /**
   * All-to-all with a count for each rank. What a rank sends to another is what that one expects.
   */
  public void allToAll(XcclBuffer send, long[] sendCounts, XcclBuffer recv, long[] recvCounts) {
    XcclBuffer.readable(send, "send");
    XcclBuffer.writable(recv, "recv");
    Arguments.sameType(send.type(), recv.type());
    P2pGroup p2p =
        P2pGroup.allToAll(
            rank,
            send,
            Arguments.counts(sendCounts, size, send.count(), "sendCounts"),
            recv,
            Arguments.counts(recvCounts, size, recv.count(), "recvCounts"));
    executor.finish(p2p.fill(begin(Operation.ALL_TO_ALL_VARYING, send.type(), null)));
  }

  /**
   * Sends to one rank, and waits for its {@link #recv}. Ranks that send to each other at the same
   * time must do so in a {@link #group}. Messages between two ranks keep their order.
   */
  public void send(XcclBuffer buffer, int destination) {
    transfer(true, buffer, destination, null);
  }

  /** The same, ordered on a stream. */
  public void send(XcclBuffer buffer, int destination, XcclStream stream) {
    transfer(true, buffer, destination, requireStream(stream));
  }

  /** Receives a {@link #send} of the same count and type from one rank. */
  public void recv(XcclBuffer buffer, int source) {
    transfer(false, buffer, source, null);
  }

  /** The same, ordered on a stream. */
  public void recv(XcclBuffer buffer, int source, XcclStream stream) {
    transfer(false, buffer, source, requireStream(stream));
  }

  private void transfer(boolean sends, XcclBuffer buffer, int peer, @Nullable XcclStream stream) {
    Arguments.rank(peer, size, sends ? "destination" : "source");
    P2pGroup open = groupOfThisThread();
    P2pGroup p2p = open != null ? open : new P2pGroup(rank);
    p2p.add(sends, buffer, peer, stream);
    if (open == null) {
      submit(p2p);
    }
  }

  /**
   * Records the sends and receives that {@code body} makes, then runs them together, so that no
   * order among them can deadlock. They all use one stream, or none. If the body throws, none runs.
   * The group counts as one call from start to end, so another thread's calls meanwhile are
   * refused.
   */
  public void group(Runnable body) {
    Preconditions.notNull(body, "body");
    if (groupOfThisThread() != null) {
      body.run();
      return;
    }
    executor.reserving(() -> submit(record(body)));
  }

  private @Nullable P2pGroup groupOfThisThread() {
    return executor.isReservedByThisThread() ? group : null;
  }

  private P2pGroup record(Runnable body) {
    P2pGroup p2p = new P2pGroup(rank);
    group = p2p;
    try {
      body.run();
    } finally {
      group = null;
    }
    return p2p;
  }

  private void submit(P2pGroup p2p) {
    p2p.check();
    executor.finish(p2p.fill(begin(Operation.SEND_RECV, ElementType.UINT8, p2p.stream())));
  }

  /** Returns once every rank has called it. It does not wait for streams. */
  public void barrier() {
    executor.finish(begin(Operation.BARRIER, ElementType.UINT8, null));
  }

  /** Makes the running and all later calls fail, on every rank. It is safe from any thread. */
  public void abort() {
    executor.abort(null);
  }

  /** The same, and every rank's error quotes {@code cause}. */
  public void abort(Throwable cause) {
    executor.abort(Preconditions.notNull(cause, "cause"));
  }

  /**
   * Waits for calls that are still on streams, then frees all that this communicator allocated. It
   * does not wait for other ranks to close. Closing again does nothing.
   */
  @Override
  public void close() {
    lease.close();
  }

  /** Locks the communicator for one call, which {@link CallExecutor#finish} must end. */
  private Call begin(Operation operation, ElementType type, @Nullable XcclStream stream) {
    if (groupOfThisThread() != null) {
      throw new IllegalArgumentException(
          "A group holds only send and recv, not " + operation.method() + ".");
    }
    long handle = stream == null ? 0 : stream.useFor(lease);
    Call call = executor.begin().reset(operation, type);
    return stream == null ? call : call.onStream(handle);
  }

  private static XcclStream requireStream(XcclStream stream) {
    return Preconditions.notNull(stream, "stream");
  }

  private static Memory checkRecv(
      @Nullable XcclBuffer recv, XcclBuffer send, long count, String why) {
    Memory memory = XcclBuffer.writable(recv, "recv");
    Arguments.sameType(send.type(), requireNonNull(recv).type());
    Arguments.count(recv.count(), count, "recv", why);
    return memory;
  }

  @Override
  public String toString() {
    return "Communicator(rank " + rank + " of " + size + " on " + backend + ")";
  }
}
