package org.xccl;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;
import org.xccl.core.Arguments;
import org.xccl.core.Lease;
import org.xccl.core.OpenLeases;
import org.xccl.core.RetainedBuffers;
import org.xccl.memory.Memory;
import org.xccl.memory.ReferenceCounted;

/**
 * Elements of one type in a Java array, a {@link ByteBuffer}, or memory from {@link
 * Communicator#allocate}. Only the last kind owns its memory; wrappers and slices own nothing.
 * After {@link #close}, any use of a buffer or of its slices throws.
 */
public final class XcclBuffer implements AutoCloseable {
  private final Memory memory;
  private final ElementType type;
  private final long count;
  private final @Nullable XcclBuffer parent;

  /** The communicator that allocated the memory. */
  private final @Nullable Lease lease;

  private volatile boolean closed;

  XcclBuffer(Memory memory, ElementType type, @Nullable XcclBuffer parent, @Nullable Lease lease) {
    this.memory = memory;
    this.type = Preconditions.notNull(type, "type");
    this.count = memory.bytes() / type.bytes();
    this.parent = parent;
    this.lease = lease;
    if (count * type.bytes() != memory.bytes()) {
      throw new IllegalArgumentException(
          memory.bytes() + " bytes are not a whole number of " + type + " elements.");
    }
  }

  /** Wraps an array as {@code BOOL}. */
  public static XcclBuffer of(boolean[] array) {
    return wrap(array, ElementType.BOOL);
  }

  /** Wraps an array as {@code INT8}. */
  public static XcclBuffer of(byte[] array) {
    return wrap(array, ElementType.INT8);
  }

  /** Wraps an array as {@code UINT16}. */
  public static XcclBuffer of(char[] array) {
    return wrap(array, ElementType.UINT16);
  }

  /** Wraps an array as {@code INT16}. */
  public static XcclBuffer of(short[] array) {
    return wrap(array, ElementType.INT16);
  }

  /** Wraps an array as {@code INT32}. */
  public static XcclBuffer of(int[] array) {
    return wrap(array, ElementType.INT32);
  }

  /** Wraps an array as {@code INT64}. */
  public static XcclBuffer of(long[] array) {
    return wrap(array, ElementType.INT64);
  }

  /** Wraps an array as {@code FLOAT32}. */
  public static XcclBuffer of(float[] array) {
    return wrap(array, ElementType.FLOAT32);
  }

  /** Wraps an array as {@code FLOAT64}. */
  public static XcclBuffer of(double[] array) {
    return wrap(array, ElementType.FLOAT64);
  }

  /**
   * Wraps the bytes from position to limit. The buffer must be in native byte order, which a new
   * {@code ByteBuffer} is not, unless the elements are single bytes.
   */
  public static XcclBuffer of(ByteBuffer buffer, ElementType type) {
    Preconditions.notNull(buffer, "buffer");
    Preconditions.check(
        Preconditions.notNull(type, "type").bytes() == 1
            || buffer.order().equals(ByteOrder.nativeOrder()),
        "The ByteBuffer's byte order is %s. Fill it after order(ByteOrder.nativeOrder()).",
        buffer.order());
    return new XcclBuffer(Memory.of(buffer), type, null, null);
  }

  /** Wraps device memory from another library. It must stay valid while a call uses it. */
  public static XcclBuffer ofDevice(long address, ElementType type, long count) {
    long bytes = Arguments.bytes(count, type);
    Preconditions.check(address != 0 || count == 0, "The device address is null.");
    int alignment =
        type == ElementType.COMPLEX64 || type == ElementType.COMPLEX128
            ? type.bytes() / 2
            : type.bytes();
    Preconditions.check(
        address % alignment == 0, "The device address 0x%x is not aligned for %s.", address, type);
    return new XcclBuffer(Memory.ofDevice(address, bytes), type, null, null);
  }

  private static XcclBuffer wrap(Object array, ElementType type) {
    return new XcclBuffer(
        Memory.ofArray(Preconditions.notNull(array, "array"), type.bytes()), type, null, null);
  }

  public ElementType type() {
    return type;
  }

  /** The number of elements. */
  public long count() {
    return count;
  }

  /** Whether the memory is on a device, where Java cannot read it. */
  public boolean isDevice() {
    return memory.isDevice();
  }

  /** A view of {@code length} elements from {@code offset}. */
  public XcclBuffer slice(long offset, long length) {
    checkOpen();
    if (offset < 0 || length < 0 || length > count - offset) {
      throw new IllegalArgumentException(
          length + " elements from " + offset + " do not fit in a buffer of " + count + ".");
    }
    return new XcclBuffer(
        memory.slice(offset * type.bytes(), length * type.bytes()), type, this, lease);
  }

  /** A view of the same bytes as another type, such as a {@code short[]} as {@code FLOAT16}. */
  public XcclBuffer as(ElementType other) {
    checkOpen();
    return new XcclBuffer(memory, other, this, lease);
  }

  /** The address of the first element. A buffer on the Java heap has none. */
  public long address() {
    checkOpen();
    if (memory.isHeap()) {
      throw new XcclUnsupportedException("A buffer on the Java heap has no fixed address.", null);
    }
    return memory.address();
  }

  /**
   * A view in native byte order, to compute in this memory without copying. Do not use it after
   * {@link #close}. Arrays, device memory and allocations of 2 GiB or more have none.
   */
  public ByteBuffer asByteBuffer() {
    checkOpen();
    ReferenceCounted allocation = memory.owner();
    if (!memory.hasWindow()) {
      throw new XcclUnsupportedException("This memory has no ByteBuffer view. Use copyFrom.", null);
    }
    if (allocation != null) {
      allocation.expose();
      checkOpen(); // a concurrent close may have unmapped it before expose()
    }
    return memory.window(0, (int) memory.bytes());
  }

  /**
   * Copies a buffer of the same type and count into this one, and returns when that is done. With
   * device memory this counts as a call on the communicator that allocated it, or else on the one
   * that this thread joined last.
   */
  public void copyFrom(XcclBuffer source) {
    checkOpen();
    Memory from = readable(source, "source");
    writable(this, "This buffer");
    Arguments.sameType(type, source.type);
    Arguments.count(source.count, count, "source", "as many as this buffer");
    Preconditions.check(
        !from.overlaps(memory) || from.startsAt(memory, 0), "The source overlaps this buffer.");
    if (memory.isDevice() || from.isDevice()) {
      Lease owner =
          memory.isDevice() && lease != null ? lease : from.isDevice() ? source.lease : null;
      (owner != null ? owner : OpenLeases.requireOfThread("Copying foreign device memory"))
          .copy(from, memory);
      return;
    }
    RetainedBuffers retained = new RetainedBuffers();
    try {
      retained.add(from);
      retained.add(memory);
      Memory.copy(from, 0, memory, 0, memory.bytes());
    } finally {
      retained.release();
    }
  }

  /** Frees the memory if this buffer owns it. Closing again does nothing. */
  @Override
  public void close() {
    closed = true;
    if (parent == null && lease != null) {
      lease.free(requireNonNull(memory.owner()));
    }
  }

  Memory memory() {
    return memory;
  }

  /** Checks an argument that a call reads, and gives its memory. */
  static Memory readable(@Nullable XcclBuffer buffer, String name) {
    if (Preconditions.notNull(buffer, name).isClosed()) {
      throw new IllegalArgumentException(name + " is closed.");
    }
    return requireNonNull(buffer).memory;
  }

  /** The same, for a buffer that the call writes. */
  static Memory writable(@Nullable XcclBuffer buffer, String name) {
    Memory memory = readable(buffer, name);
    if (memory.isReadOnly()) {
      throw new IllegalArgumentException(name + " is read-only, but this call writes it.");
    }
    return memory;
  }

  private boolean isClosed() {
    for (XcclBuffer buffer = this; buffer != null; buffer = buffer.parent) {
      if (buffer.closed) {
        return true;
      }
    }
    ReferenceCounted allocation = memory.owner();
    return allocation != null && allocation.isClosed();
  }

  private void checkOpen() {
    if (isClosed()) {
      throw new XcclException("This buffer is closed.");
    }
  }

  @Override
  public String toString() {
    return "XcclBuffer(" + count + " x " + type + (isDevice() ? " on a device)" : ")");
  }
}
