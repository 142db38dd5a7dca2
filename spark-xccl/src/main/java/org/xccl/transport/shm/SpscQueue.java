package org.xccl.transport.shm;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.xccl.memory.Memory;

/**
 * A queue of slots in shared memory, with one writer and one reader.
 *
 * <pre>
 * queue  0        64        128          128 + stride
 *        | taken  | revoked | slot 0     | slot 1     | … | slot 7 |
 *
 * slot   0        8                56      64
 *        | stamp  | up to 48 bytes | chunk | or a longer payload |
 *
 * stamp  bits 63-32: the message's number, from 1;  bit 31: by reference;  bit 30: in the chunk;
 *        bits 29-0: length
 * </pre>
 *
 * <p>The writer fills a slot and then stores its stamp with release; the reader loads the stamp
 * with acquire. {@code taken} counts the messages that the reader is done with, and travels back
 * the same way. A short message shares its stamp's cache line, so it costs one transfer between
 * cores.
 *
 * <p>{@code revoked} is set when the writer abandons a zero-copy send. The writer sets it before
 * the memory can change, and the reader looks at it after reading, each with a fence between. So a
 * reader that finds it clear has read the bytes that were sent.
 */
final class SpscQueue {
  static final int SLOTS = 8;
  static final int BY_REFERENCE = 1 << 31;

  static final int IN_CHUNK = 1 << 30;

  private static final int CHUNK = 56;
  private static final int REVOKED = 64;
  private static final int HEAD = 128;
  private static final int LINE = 64;
  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final Memory memory;
  private final ByteBuffer buffer;
  private final int capacity;

  /** Messages that this end has written, or finished reading. */
  private long count;

  /** The value of {@code taken} when the writer last read it. */
  private long takenSeen;

  SpscQueue(Memory memory, int capacity) {
    this.memory = memory;
    this.buffer = memory.window(0, (int) memory.bytes());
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
    return (long) slotAt() + (length <= CHUNK - Long.BYTES ? Long.BYTES : LINE);
  }

  private int slotAt() {
    return slotAt((int) count & (SLOTS - 1));
  }

  private int slotAt(int slot) {
    return HEAD + slot * (LINE + capacity);
  }

  /** Gives a slot its first chunk, before the queue is used. */
  void initChunk(int slot, int chunk) {
    buffer.putInt(slotAt(slot) + CHUNK, chunk);
  }

  /**
   * The current slot's chunk. The writer may replace it before it publishes, and the reader before
   * it takes.
   */
  int chunk() {
    return buffer.getInt(slotAt() + CHUNK);
  }

  void replaceChunk(int chunk) {
    buffer.putInt(slotAt() + CHUNK, chunk);
  }

  boolean hasRoom() {
    return count - takenSeen < SLOTS || count - loadTaken() < SLOTS;
  }

  boolean isDrained() {
    return count == loadTaken();
  }

  boolean readerHasMoved() {
    long before = takenSeen;
    return before != loadTaken();
  }

  private long loadTaken() {
    takenSeen = (long) LONGS.getAcquire(buffer, 0);
    return takenSeen;
  }

  void publish(int lengthAndFlag) {
    LONGS.setRelease(buffer, slotAt(), (count + 1) << 32 | Integer.toUnsignedLong(lengthAndFlag));
    count++;
  }

  /** The length and flag of the next message, or 0 if it has not come. */
  int peek() {
    long stamp = (long) LONGS.getAcquire(buffer, slotAt());
    return (int) (stamp >>> 32) == (int) (count + 1) ? (int) stamp : 0;
  }

  void take() {
    LONGS.setRelease(buffer, 0, ++count);
  }

  void revoke() {
    LONGS.setVolatile(buffer, REVOKED, 1L);
    VarHandle.fullFence();
  }

  boolean isRevoked() {
    VarHandle.acquireFence();
    return (long) LONGS.getAcquire(buffer, REVOKED) != 0;
  }
}
