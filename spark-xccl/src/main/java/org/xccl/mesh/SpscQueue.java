package org.xccl.mesh;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.xccl.memory.Memory;

/**
 * A queue of slots in shared memory, with one writer and one reader.
 *
 * <pre>
 * ring   0        64          128          128 + stride
 *        | taken  | withdrawn | slot 0     | slot 1     | … | slot 7 |
 *
 * slot   0        8                56       64
 *        | stamp  | up to 48 bytes | parcel | or a longer payload |
 *
 * stamp  bits 63-32: the message's number, from 1;  bit 31: by reference;  bit 30: in the parcel;
 *        bits 29-0: length
 * </pre>
 *
 * <p>The writer fills a slot and then stores its stamp with release; the reader loads the stamp
 * with acquire. {@code taken} counts the messages that the reader is done with, and travels back
 * the same way. A short message shares its stamp's cache line, so it costs one transfer between
 * cores.
 *
 * <p>{@code withdrawn} is set when the writer gives up on memory that it has lent. The writer sets
 * it before that memory can change, and the reader looks at it after reading, each with a fence
 * between. So a reader that finds it clear has read what was lent.
 */
final class SpscQueue {
  static final int SLOTS = 8;
  static final int BY_REFERENCE = 1 << 31;

  static final int IN_PARCEL = 1 << 30;

  private static final int PARCEL = 56;
  private static final int WITHDRAWN = 64;
  private static final int HEAD = 128;
  private static final int LINE = 64;
  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final Memory memory;
  private final ByteBuffer words;
  private final int capacity;

  /** Messages that this end has written, or finished reading. */
  private long count;

  /** The writer's last sight of {@code taken}. */
  private long takenSeen;

  SpscQueue(Memory memory, int capacity) {
    this.memory = memory;
    this.words = memory.window(0, (int) memory.bytes());
    this.capacity = capacity;
  }

  static int bytesFor(int capacity) {
    return HEAD + SLOTS * (LINE + capacity);
  }

  /** The longest payload. */
  int capacity() {
    return capacity;
  }

  Memory memory() {
    return memory;
  }

  /** Where the current slot keeps a payload of this length. */
  long payloadAt(int length) {
    return (long) slotAt() + (length <= PARCEL - Long.BYTES ? Long.BYTES : LINE);
  }

  private int slotAt() {
    return slotAt((int) count & (SLOTS - 1));
  }

  private int slotAt(int slot) {
    return HEAD + slot * (LINE + capacity);
  }

  /** Before any use, gives each slot one of the writer's {@link ChunkPool}. */
  void stock(int writer) {
    for (int slot = 0; slot < SLOTS; slot++) {
      words.putInt(slotAt(slot) + PARCEL, ChunkPool.firstIn(writer, slot));
    }
  }

  /** The current slot's parcel, which the end whose turn it is may replace. */
  int parcel() {
    return words.getInt(slotAt() + PARCEL);
  }

  void replaceParcel(int parcel) {
    words.putInt(slotAt() + PARCEL, parcel);
  }

  boolean hasRoom() {
    return count - takenSeen < SLOTS || count - lookAtTaken() < SLOTS;
  }

  boolean isDrained() {
    return count == lookAtTaken();
  }

  boolean readerHasMoved() {
    long before = takenSeen;
    return before != lookAtTaken();
  }

  private long lookAtTaken() {
    takenSeen = (long) LONGS.getAcquire(words, 0);
    return takenSeen;
  }

  void publish(int lengthAndFlag) {
    LONGS.setRelease(words, slotAt(), (count + 1) << 32 | Integer.toUnsignedLong(lengthAndFlag));
    count++;
  }

  /** The length and flag of the next message, or 0 if it has not come. */
  int peek() {
    long stamp = (long) LONGS.getAcquire(words, slotAt());
    return (int) (stamp >>> 32) == (int) (count + 1) ? (int) stamp : 0;
  }

  void take() {
    LONGS.setRelease(words, 0, ++count);
  }

  void withdraw() {
    LONGS.setVolatile(words, WITHDRAWN, 1L);
    VarHandle.fullFence();
  }

  boolean isWithdrawn() {
    VarHandle.acquireFence();
    return (long) LONGS.getAcquire(words, WITHDRAWN) != 0;
  }
}
