package org.xccl.contract;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.XcclBuffer;

/** Where a buffer's memory lies. */
enum BufferKind {
  ARRAY,
  HEAP_BYTE_BUFFER,
  DIRECT_BYTE_BUFFER,
  ALLOCATED;

  /** Two views of the same memory, of which the second is read-only where the kind allows. */
  record Views(XcclBuffer writable, XcclBuffer readOnly) {}

  /** A {@code ByteBuffer} starts {@code skew} bytes in, and so need not be aligned. */
  Views create(Communicator comm, ElementType type, int count, int skew) {
    int bytes = count * type.bytes();
    return switch (this) {
      case ARRAY -> writableOnly(array(type, count));
      case HEAP_BYTE_BUFFER -> wrap(ByteBuffer.allocate(skew + bytes).position(skew), type);
      case DIRECT_BYTE_BUFFER -> wrap(ByteBuffer.allocateDirect(skew + bytes).position(skew), type);
      case ALLOCATED -> writableOnly(comm.allocate(type, count));
    };
  }

  private static Views writableOnly(XcclBuffer buffer) {
    return new Views(buffer, buffer);
  }

  private static Views wrap(ByteBuffer bytes, ElementType type) {
    return new Views(
        XcclBuffer.of(bytes.order(ByteOrder.nativeOrder()), type),
        XcclBuffer.of(bytes.asReadOnlyBuffer().order(ByteOrder.nativeOrder()), type));
  }

  private static XcclBuffer array(ElementType type, int count) {
    return switch (type) {
      case BOOL -> XcclBuffer.of(new boolean[count]);
      case INT8 -> XcclBuffer.of(new byte[count]);
      case UINT8 -> XcclBuffer.of(new byte[count]).as(type);
      case UINT16 -> XcclBuffer.of(new char[count]);
      case INT16 -> XcclBuffer.of(new short[count]);
      case FLOAT16, BFLOAT16 -> XcclBuffer.of(new short[count]).as(type);
      case INT32 -> XcclBuffer.of(new int[count]);
      case UINT32 -> XcclBuffer.of(new int[count]).as(type);
      case INT64 -> XcclBuffer.of(new long[count]);
      case UINT64 -> XcclBuffer.of(new long[count]).as(type);
      case FLOAT32 -> XcclBuffer.of(new float[count]);
      case FLOAT64 -> XcclBuffer.of(new double[count]);
      case COMPLEX64 -> XcclBuffer.of(new float[2 * count]).as(type);
      case COMPLEX128 -> XcclBuffer.of(new double[2 * count]).as(type);
    };
  }
}
