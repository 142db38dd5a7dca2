package org.xccl.transport.shm;

import java.io.IOException;
import org.xccl.memory.Memory;
import org.xccl.transport.Link;
import org.xccl.transport.LinkClosedException;

/**
 * A link over two {@link SpscQueue}s. A long send that already lies in shared memory is zero-copy:
 * the queue carries only a reference, and the peer reads the bytes where they are.
 */
final class ShmLink implements Link {
  private static final int REFERENCE_BYTES = PeerMemory.LONGS * Long.BYTES;

  private final int peer;
  private final SpscQueue out;
  private final SpscQueue in;
  private final ChunkPool chunks;
  private final boolean sendsChunks;
  private final PeerMemory peerMemory;
  private final long[] reference = new long[PeerMemory.LONGS];
  private final Memory referenceMemory = Memory.of(reference);

  /** Whether the peer has been given a reference that it has not finished with. */
  private boolean zeroCopyPending;

  /** How much of the incoming message has been read. */
  private long consumed;

  // The unread part of that message, as of the last call to locate().
  private Memory source = Memory.NONE;
  private long sourceAt;
  private long sourceBytes;
  private boolean byReference;
  private boolean inChunk;

  ShmLink(
      int peer,
      SpscQueue out,
      SpscQueue in,
      ChunkPool chunks,
      boolean sendsChunks,
      PeerMemory peerMemory) {
    this.chunks = chunks;
    this.sendsChunks = sendsChunks;
    this.peer = peer;
    this.out = out;
    this.in = in;
    this.peerMemory = peerMemory;
  }

  @Override
  public int peer() {
    return peer;
  }

  @Override
  public long send(Memory from, long at, long bytes) {
    if (zeroCopyPending) {
      zeroCopyPending = !out.isDrained();
      return zeroCopyPending ? 0 : bytes;
    }
    if (!out.hasRoom()) {
      return 0;
    }
    if (bytes > ALWAYS_COPIED_BYTES && from.sharedFile() != null) {
      PeerMemory.describe(from, at, bytes, reference, 0);
      Memory.copy(
          referenceMemory, 0, out.memory(), out.payloadAt(REFERENCE_BYTES), REFERENCE_BYTES);
      out.publish(SpscQueue.BY_REFERENCE | REFERENCE_BYTES);
      zeroCopyPending = true;
      return 0;
    }
    if (sendsChunks && bytes > out.capacity()) {
      return sendChunk(from, at, (int) Math.min(bytes, ChunkPool.BYTES));
    }
    int length = (int) Math.min(bytes, out.capacity());
    Memory.copy(from, at, out.memory(), out.payloadAt(length), length);
    out.publish(length);
    return length;
  }

  private int sendChunk(Memory from, long at, int length) {
    int chunk = chunks.warmest();
    Memory.copy(from, at, chunks.fileOf(chunk), ChunkPool.positionOf(chunk), length);
    chunks.replaceWarmest(out.chunk());
    out.replaceChunk(chunk);
    out.publish(SpscQueue.IN_CHUNK | length);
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
    byReference = stamp < 0;
    inChunk = (stamp & SpscQueue.IN_CHUNK) != 0;
    if (inChunk) {
      source = chunks.fileOf(in.chunk());
      sourceAt = ChunkPool.positionOf(in.chunk()) + consumed;
      sourceBytes = (stamp ^ SpscQueue.IN_CHUNK) - consumed;
    } else if (!byReference) {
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
    if (byReference) {
      checkNotRevoked();
    }
    if (length == sourceBytes) {
      consumed = 0;
      if (inChunk) {
        in.replaceChunk(chunks.keep(in.chunk()));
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
    out.revoke();
  }

  @Override
  public void checkNotRevoked() {
    if (in.isRevoked()) {
      throw new LinkClosedException(peer, new IOException("its call failed"));
    }
  }
}
