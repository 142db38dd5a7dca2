package org.xccl.spi;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.memory.Memory;

/**
 * One call with all its arguments. A communicator fills the same instance again for each, so that a
 * call allocates nothing; a backend must not keep it.
 *
 * <p>A buffer that this rank does not use is {@link Memory#NONE}: a broadcast has only {@code send}
 * on the root and only {@code recv} elsewhere, and a reduce has {@code recv} on the root alone.
 */
public final class Call {
  private static final long[] NO_COUNTS = {};

  private final Memory array = Memory.of(NO_COUNTS);
  private Operation operation = Operation.BARRIER;
  private ElementType type = ElementType.UINT8;
  private ReduceOp op = ReduceOp.SUM;
  private int root;
  private long count;
  private Memory send = Memory.NONE;
  private Memory recv = Memory.NONE;
  private long[] counts = NO_COUNTS;
  private List<Transfer> transfers = List.of();
  private List<Transfer.Local> copies = List.of();
  private boolean swapsInPlace;
  private boolean hasStream;
  private long stream;

  public Call reset(Operation newOperation, ElementType newType) {
    operation = newOperation;
    type = newType;
    op = ReduceOp.SUM;
    root = 0;
    count = 0;
    counts = NO_COUNTS;
    hasStream = false;
    return this;
  }

  /** Drops every reference to the user's memory. */
  public void forget() {
    array.moveTo(NO_COUNTS, Long.BYTES);
    on(Memory.NONE, Memory.NONE, 0);
    if (operation.isPairwise()) {
      transferring(List.of(), List.of(), false);
    }
  }

  /** An array of this call's type as memory, valid until {@link #forget}. */
  public Memory wrap(Object elements) {
    array.moveTo(elements, type.bytes());
    return array;
  }

  public Call on(Memory newSend, Memory newRecv, long newCount) {
    send = newSend;
    recv = newRecv;
    count = newCount;
    return this;
  }

  public Call reducing(ReduceOp newOp) {
    op = newOp;
    return this;
  }

  public Call rootedAt(int newRoot) {
    root = newRoot;
    return this;
  }

  public Call withCounts(long[] newCounts) {
    counts = newCounts;
    return this;
  }

  public Call onStream(long handle) {
    hasStream = true;
    stream = handle;
    return this;
  }

  public Call transferring(List<Transfer> remote, List<Transfer.Local> local, boolean inPlace) {
    transfers = remote;
    copies = local;
    swapsInPlace = inPlace;
    return this;
  }

  public Operation operation() {
    return operation;
  }

  public ElementType type() {
    return type;
  }

  public ReduceOp op() {
    return op;
  }

  public int root() {
    return root;
  }

  /** Elements per rank for all-gather, reduce-scatter and all-to-all; otherwise in all. */
  public long count() {
    return count;
  }

  /** The size of {@link #count} elements. */
  public long bytes() {
    return count * type.bytes();
  }

  /** The size of the larger buffer, or of all the transfers. */
  public long volume() {
    return operation.isPairwise()
        ? transfers.stream().mapToLong(transfer -> transfer.memory().bytes()).sum()
        : Math.max(bytes(), Math.max(send.bytes(), recv.bytes()));
  }

  public Memory send() {
    return send;
  }

  public Memory recv() {
    return recv;
  }

  /** Each rank's count in a varying all-gather, or each buffer's in a fused all-reduce. */
  public long[] counts() {
    return counts;
  }

  public List<Transfer> transfers() {
    return transfers;
  }

  public List<Transfer.Local> copies() {
    return copies;
  }

  /** All the memory of the transfers and copies. */
  public List<Memory> transferred() {
    List<Memory> all = new ArrayList<>();
    transfers.forEach(transfer -> all.add(transfer.memory()));
    copies.forEach(copy -> Collections.addAll(all, copy.from(), copy.to()));
    return all;
  }

  /** Whether each receive overwrites the send to the same peer. */
  public boolean swapsInPlace() {
    return swapsInPlace;
  }

  public boolean hasStream() {
    return hasStream;
  }

  public long stream() {
    return stream;
  }

  public boolean movesData() {
    return operation.isPairwise() || (count > 0 && operation != Operation.FUSED_ALL_REDUCE);
  }
}
