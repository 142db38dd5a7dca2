package org.xccl.mesh;

import java.io.IOException;
import org.xccl.memory.Memory;

/**
 * A link over two {@link SpscQueue}s. Bytes that already lie in shared memory are not copied into
 * the ring: it carries a reference, and the peer reads them where they are.
 */
final class ShmLink implements Link {

  private static final int REFERENCE_BYTES = PeerMemory.LONGS * Long.BYTES;

  private final int peer;
  private final SpscQueue out;
  private final SpscQueue in;
  private final ChunkPool chunks;
  private final boolean sendsParcels;
  private final PeerMemory peerMemory;
  private final Lifeline lifeline;
  private final long[] reference = new long[PeerMemory.LONGS];
  private final Memory referenceMemory = Memory.of(reference);

  /** Whether the peer has been given a reference that it has not finished with. */
  private boolean lent;

  /** How much of the incoming message has been read. */
  private long consumed;

  // The unread part of that message, as of the last call to locate().
  private Memory source = Memory.NONE;
  private long sourceAt;
  private long sourceBytes;
  private boolean borrowed;
  private boolean inParcel;

  ShmLink(
      int peer,
      SpscQueue out,
      SpscQueue in,
      ChunkPool chunks,
      boolean sendsParcels,
      PeerMemory peerMemory,
      Lifeline lifeline) {
    this.chunks = chunks;
    this.sendsParcels = sendsParcels;
    this.peer = peer;
    this.out = out;
    this.in = in;
    this.peerMemory = peerMemory;
    this.lifeline = lifeline;
  }

  @Override
  public int peer() {
    return peer;
  }

  @Override
  public long send(Memory from, long at, long bytes) {
    if (lent) {
      lent = !out.isDrained();
      return lent ? 0 : bytes;
    }
    if (!out.hasRoom()) {
      return 0;
    }
    if (bytes > NEVER_LENT_BYTES && from.sharedFile() != null) {
      PeerMemory.describe(from, at, bytes, reference, 0);
      Memory.copy(
          referenceMemory, 0, out.memory(), out.payloadAt(REFERENCE_BYTES), REFERENCE_BYTES);
      out.publish(SpscQueue.BY_REFERENCE | REFERENCE_BYTES);
      lent = true;
      return 0;
    }
    if (sendsParcels && bytes > out.capacity()) {
      return sendParcel(from, at, (int) Math.min(bytes, ChunkPool.BYTES));
    }
    int length = (int) Math.min(bytes, out.capacity());
    Memory.copy(from, at, out.memory(), out.payloadAt(length), length);
    out.publish(length);
    return length;
  }

  private int sendParcel(Memory from, long at, int length) {
    int parcel = chunks.warmest();
    Memory.copy(from, at, chunks.fileOf(parcel), ChunkPool.positionOf(parcel), length);
    chunks.replaceWarmest(out.parcel());
    out.replaceParcel(parcel);
    out.publish(SpscQueue.IN_PARCEL | length);
    return length;
  }

  @Override
  public long receive(Memory into, long at, long bytes) {
    if (!locate()) {
      return 0;
    }
    long length = Math.min(bytes, sourceBytes);
    Memory.copy(source, sourceAt, into, at, length);
    return consume(length);
  }

  @Override
  public long receive(Sink sink, long bytes, int unit) {
    if (!locate()) {
      return 0;
    }
    // Slots hold whole elements, since their capacity is a multiple of every element's size.
    long length = Math.min(bytes, sourceBytes);
    sink.accept(source, sourceAt, length);
    return consume(length);
  }

  private boolean locate() {
    int stamp = in.peek();
    if (stamp == 0) {
      return false;
    }
    borrowed = stamp < 0;
    inParcel = (stamp & SpscQueue.IN_PARCEL) != 0;
    if (inParcel) {
      source = chunks.fileOf(in.parcel());
      sourceAt = ChunkPool.positionOf(in.parcel()) + consumed;
      sourceBytes = (stamp ^ SpscQueue.IN_PARCEL) - consumed;
    } else if (!borrowed) {
      source = in.memory();
      sourceAt = in.payloadAt(stamp) + consumed;
      sourceBytes = stamp - consumed;
    } else {
      Memory.copy(in.memory(), in.payloadAt(REFERENCE_BYTES), referenceMemory, 0, REFERENCE_BYTES);
      peerMemory.unpinAll();
      source = peerMemory.pin(peer, reference, 0);
      sourceAt = PeerMemory.position(reference, 0) + consumed;
      sourceBytes = PeerMemory.length(reference, 0) - consumed;
    }
    return true;
  }

  private long consume(long length) {
    if (borrowed) {
      confirmLoans();
    }
    if (length == sourceBytes) {
      consumed = 0;
      if (inParcel) {
        in.replaceParcel(chunks.keep(in.parcel()));
      }
      in.take();
    } else {
      consumed += length;
    }
    return length;
  }

  @Override
  public boolean mayProgress() {
    return in.peek() != 0 || out.readerHasMoved();
  }

  @Override
  public void revokeZeroCopy() {
    out.withdraw();
  }

  @Override
  public void confirmLoans() {
    if (in.isWithdrawn()) {
      throw new LinkClosedException(lifeline, peer, new IOException("its call failed"));
    }
  }
}
