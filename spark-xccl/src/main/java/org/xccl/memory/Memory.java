package org.xccl.memory;

import static java.util.Objects.requireNonNull;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A run of bytes on the Java heap, off it, or on a device. It owns nothing. */
public final class Memory {
  /** No bytes: takes the place of a buffer that a rank need not pass. */
  public static final Memory NONE = ofArray(new byte[0], 1);

  private @Nullable Object base;
  private long offset;
  private long bytes;
  private final boolean device;

  /** Keeps a direct buffer alive, and lets sockets use it in place. */
  private final @Nullable ByteBuffer buffer;

  private final @Nullable ReferenceCounted owner;

  private Memory(
      @Nullable Object base,
      long offset,
      long bytes,
      boolean device,
      @Nullable ByteBuffer buffer,
      @Nullable ReferenceCounted owner) {
    this.base = base;
    this.offset = offset;
    this.bytes = bytes;
    this.device = device;
    this.buffer = buffer;
    this.owner = owner;
  }

  /** All of a primitive array whose elements are {@code elementBytes} wide. */
  public static Memory ofArray(Object array, int elementBytes) {
    Memory memory = new Memory(null, 0, 0, false, null, null);
    memory.moveTo(array, elementBytes);
    return memory;
  }

  public static Memory of(long[] array) {
    return ofArray(array, Long.BYTES);
  }

  /** A buffer's bytes from position to limit. */
  public static Memory of(ByteBuffer buffer) {
    ByteBuffer slice = buffer.slice();
    return new Memory(
        RawMemory.baseOf(slice), RawMemory.offsetOf(slice), slice.capacity(), false, slice, null);
  }

  /** Off-heap host memory that the caller keeps alive. */
  public static Memory ofAddress(long address, long bytes) {
    return new Memory(null, address, bytes, false, null, null);
  }

  public static Memory ofDevice(long address, long bytes) {
    return new Memory(null, address, bytes, true, null, null);
  }

  /** Points an array wrapper at another array, for callers that must not allocate. */
  public void moveTo(Object array, int elementBytes) {
    base = array;
    offset = RawMemory.arrayOffset(elementBytes);
    bytes = (long) java.lang.reflect.Array.getLength(array) * elementBytes;
  }

  Memory ownedBy(ReferenceCounted newOwner) {
    return new Memory(base, offset, bytes, device, buffer, newOwner);
  }

  public Memory slice(long at, long length) {
    Objects.checkFromIndexSize(at, length, bytes);
    return new Memory(base, offset + at, length, device, buffer, owner);
  }

  public long bytes() {
    return bytes;
  }

  public boolean isDevice() {
    return device;
  }

  public boolean isHeap() {
    return base != null;
  }

  public boolean isReadOnly() {
    return buffer != null && buffer.isReadOnly();
  }

  /** The first byte's address. Heap memory has none. */
  public long address() {
    if (base != null) {
      throw new IllegalStateException("Heap memory has no address");
    }
    return offset;
  }

  public @Nullable ReferenceCounted owner() {
    return owner;
  }

  /** The file through which other processes can reach these bytes, if there is one. */
  public @Nullable SharedFile sharedFile() {
    return owner == null ? null : owner.sharedFile();
  }

  /** Whether {@link #window} can serve this memory. */
  public boolean hasWindow() {
    return buffer != null;
  }

  /** A buffer over part of this memory, in native byte order. */
  public ByteBuffer window(long at, int length) {
    Objects.checkFromIndexSize(at, length, bytes);
    ByteBuffer whole = requireNonNull(buffer);
    return whole
        .slice((int) (offset + at - RawMemory.offsetOf(whole)), length)
        .order(ByteOrder.nativeOrder());
  }

  public boolean overlaps(Memory other) {
    return sharesSpaceWith(other)
        && bytes > 0
        && other.bytes > 0
        && offset < other.offset + other.bytes
        && other.offset < offset + bytes;
  }

  /** Whether this memory begins exactly {@code at} bytes into {@code other}. */
  public boolean startsAt(Memory other, long at) {
    return sharesSpaceWith(other) && offset == other.offset + at;
  }

  @SuppressWarnings("ReferenceEquality") // the same array, not an equal one
  private boolean sharesSpaceWith(Memory other) {
    return base == other.base && device == other.device;
  }

  /** Whether any of the written runs overlaps another of them, or one that is read. */
  public static boolean anyOverlap(List<Memory> written, List<Memory> read) {
    Set<@Nullable Object> bases =
        Collections.newSetFromMap(new IdentityHashMap<>(written.size() + read.size()));
    written.forEach(memory -> bases.add(memory.base));
    read.forEach(memory -> bases.add(memory.base));
    if (bases.size() == written.size() + read.size()) {
      return false; // each has an array of its own
    }
    record Run(Memory memory, int space, boolean written) {}
    List<Run> runs = new ArrayList<>();
    written.forEach(
        memory -> runs.add(new Run(memory, System.identityHashCode(memory.base), true)));
    read.forEach(memory -> runs.add(new Run(memory, System.identityHashCode(memory.base), false)));
    runs.sort((a, b) ->
        a.space != b.space
            ? Integer.compare(a.space, b.space)
            : Long.compare(a.memory.offset, b.memory.offset));
    for (int i = 0; i < runs.size(); i++) {
      Run first = runs.get(i);
      for (int j = i + 1; j < runs.size(); j++) {
        Run later = runs.get(j);
        if (later.space != first.space
            || later.memory.offset >= first.memory.offset + first.memory.bytes) {
          break;
        }
        if ((first.written || later.written) && first.memory.overlaps(later.memory)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Copies between host memories. It checks both bounds, so no caller can reach past them. */
  public static void copy(Memory from, long fromAt, Memory to, long toAt, long bytes) {
    if ((fromAt | toAt | bytes | (from.bytes - fromAt - bytes) | (to.bytes - toAt - bytes)) < 0
        || ((from.device || to.device) && bytes > 0)) {
      throw new IndexOutOfBoundsException("A copy reaches outside host memory");
    }
    try {
      if (!from.sharesSpaceWith(to) || from.offset + fromAt != to.offset + toAt) {
        RawMemory.copy(from.base, from.offset + fromAt, to.base, to.offset + toAt, bytes);
      }
    } finally {
      Reference.reachabilityFence(from);
      Reference.reachabilityFence(to);
    }
  }
}
