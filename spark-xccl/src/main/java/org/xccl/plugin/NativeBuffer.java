package org.xccl.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.xccl.memory.Allocation;

/** A little zeroed off-heap memory, for what C takes or gives by pointer. */
final class NativeBuffer implements AutoCloseable {
  private final Allocation allocation;
  private final ByteBuffer bytes;

  NativeBuffer(int size) {
    allocation = Allocation.offHeap(size);
    bytes = allocation.memory().window(0, size);
  }

  static NativeBuffer of(String text) {
    byte[] encoded = text.getBytes(UTF_8);
    NativeBuffer cell = new NativeBuffer(encoded.length + 1);
    cell.bytes.put(0, encoded);
    return cell;
  }

  /** A {@code C_CCLRootId}, followed by the bytes that it points to. */
  static NativeBuffer ofRootId(byte[] id) {
    NativeBuffer cell = new NativeBuffer(2 * Long.BYTES + id.length);
    cell.bytes.putLong(id.length).putLong(cell.address() + 2 * Long.BYTES).put(id);
    return cell;
  }

  byte[] rootId() {
    byte[] id = new byte[bytes.capacity() - 2 * Long.BYTES];
    bytes.get(2 * Long.BYTES, id);
    return id;
  }

  long address() {
    return allocation.memory().address();
  }

  ByteBuffer bytes() {
    return bytes;
  }

  String text() {
    return UTF_8.decode(bytes.duplicate().clear()).toString().split("\0", 2)[0].strip();
  }

  @Override
  public void close() {
    allocation.close();
  }
}
