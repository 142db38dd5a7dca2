package org.xccl.core.match;

import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.memory.Memory;
import org.xccl.spi.Call;
import org.xccl.spi.Operation;
import org.xccl.spi.Transfer;

/**
 * What a rank tells its peers about a call, as four longs. An instance is reused, so matching
 * allocates nothing.
 *
 * <pre>
 * 0  bits 63-32 root | 25 offer | 24 fast path | 23-16 op | 15-8 type | 7-0 kind
 * 1  how many collectives the sender had completed
 * 2  count
 * 3  digest of a list of counts
 * </pre>
 *
 * A send or receive that is only an offer starts after a later signature commits to it. A deadlock
 * probe reuses the fields: the root is the rank that started it, the count identifies that rank's
 * wait, and the digest is the number of hops so far.
 */
@SuppressWarnings("EnumOrdinal") // both ends run the same protocol version
final class CallSignature {
  static final int BYTES = 4 * Long.BYTES;

  private static final int BOUNDARY = 0x7f;
  private static final int SEND = 0x80;
  private static final int RECV = 0x81;
  private static final int PROBE = 0x82;
  private static final int COMMIT_SEND = 0x83;
  private static final int COMMIT_RECV = 0x84;
  private static final long FAST_PATH = 1L << 24;
  private static final long OFFER = 1L << 25;

  private final long[] fields = new long[4];
  private final Memory memory = Memory.of(fields);

  static CallSignature of(Transfer transfer, long index) {
    return new CallSignature()
        .set(
            transfer.sends() ? SEND : RECV,
            transfer.type().ordinal(),
            0,
            index,
            transfer.count(),
            0);
  }

  /** Commits to the oldest send, or receive, that has only been offered. */
  static CallSignature commit(boolean send) {
    return new CallSignature().set(send ? COMMIT_SEND : COMMIT_RECV, 0, 0, 0, 0, 0);
  }

  CallSignature asOffer() {
    fields[0] |= OFFER;
    return this;
  }

  static CallSignature probe(int origin, long wait, long hops) {
    return new CallSignature().set(PROBE, 0, origin, 0, wait, hops);
  }

  CallSignature describe(Call call, long index, boolean supportsFastPath) {
    long digest = 0;
    for (long count : call.counts()) {
      digest = Long.rotateLeft((digest + count + 1) * 0x9e3779b97f4a7c15L, 29);
    }
    set(
        call.operation().ordinal(),
        call.type().ordinal() | call.op().ordinal() << 8,
        call.root(),
        index,
        call.count(),
        digest);
    fields[0] |= supportsFastPath ? FAST_PATH : 0;
    return this;
  }

  /** The start or end of a lease, which is compared like a collective. */
  void describeBoundary(long index) {
    set(BOUNDARY, 0, 0, index, 0, 0);
  }

  boolean isBoundary() {
    return kind() == BOUNDARY;
  }

  private CallSignature set(
      int kind, int typeAndOp, int root, long index, long count, long digest) {
    fields[0] = (long) root << 32 | (long) typeAndOp << 8 | kind;
    fields[1] = index;
    fields[2] = count;
    fields[3] = digest;
    return this;
  }

  CallSignature copyFrom(CallSignature other) {
    System.arraycopy(other.fields, 0, fields, 0, fields.length);
    return this;
  }

  Memory memory() {
    return memory;
  }

  boolean isCollective() {
    return kind() < SEND;
  }

  boolean isSend() {
    return kind() == SEND || kind() == COMMIT_SEND;
  }

  boolean isOffer() {
    return (fields[0] & OFFER) != 0;
  }

  boolean isCommit() {
    return kind() == COMMIT_SEND || kind() == COMMIT_RECV;
  }

  boolean isProbe() {
    return kind() == PROBE;
  }

  long index() {
    return fields[1];
  }

  int root() {
    return (int) (fields[0] >>> 32);
  }

  long count() {
    return fields[2];
  }

  long hops() {
    return fields[3];
  }

  boolean supportsFastPath() {
    return (fields[0] & FAST_PATH) != 0;
  }

  /** Keeps the fast-path bit only if the other signature has it too. */
  void mergeFastPath(CallSignature other) {
    fields[0] &= other.fields[0] | ~FAST_PATH;
  }

  boolean isSameCollective(CallSignature other) {
    return ((fields[0] ^ other.fields[0]) & ~FAST_PATH) == 0
        && fields[1] == other.fields[1]
        && fields[2] == other.fields[2]
        && fields[3] == other.fields[3];
  }

  /** For a send and a receive: whether the one can be given to the other. */
  boolean carriesSameData(CallSignature other) {
    return type() == other.type() && count() == other.count();
  }

  private int kind() {
    return (int) fields[0] & 0xff;
  }

  private ElementType type() {
    return ElementType.values()[(int) (fields[0] >> 8) & 0xff];
  }

  /** The call as a user would write it. A send or receive names {@code peer}. */
  String format(int peer) {
    String data = count() + " x " + type();
    if (!isCollective()) {
      return isSend()
          ? "send(" + data + ", to rank " + peer + ")"
          : "recv(" + data + ", from rank " + peer + ")";
    }
    Operation operation = Operation.values()[kind()];
    String split = "split as #" + Integer.toHexString(Long.hashCode(fields[3]));
    String arguments =
        switch (operation) {
          case BARRIER, SEND_RECV -> "";
          case ALL_TO_ALL_VARYING -> "varying counts of " + type();
          case FUSED_ALL_REDUCE -> "a list of " + data + " " + split;
          case ALL_GATHER_VARYING -> data + " " + split;
          case ALL_REDUCE, BROADCAST, REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL -> data;
        };
    String op = operation.reduces() ? ", " + ReduceOp.values()[(int) (fields[0] >> 16) & 0xff] : "";
    String root =
        operation == Operation.BROADCAST || operation == Operation.REDUCE ? ", root " + root() : "";
    return operation.method() + "(" + arguments + op + root + ")";
  }
}
