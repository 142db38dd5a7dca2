package org.xccl;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.xccl.bootstrap.BootstrapAddress;
import org.xccl.common.Preconditions;

/**
 * Names one communicator that is about to form. One process makes it and passes it to every rank.
 * It holds the secret that admits them, so keep its bytes out of logs.
 */
public final class UniqueId implements Serializable {
  private static final long serialVersionUID = 1;

  // magic | bootstrap address | size of the backend's own ids, which tells backends apart | CRC-32
  static final int BYTES = Integer.BYTES + BootstrapAddress.BYTES + 2 * Integer.BYTES;

  private static final int MAGIC = 0x58494402;

  private final byte[] bytes;

  private UniqueId(byte[] bytes) {
    this.bytes = bytes;
  }

  static UniqueId of(BootstrapAddress bootstrapAddress, int backendIdBytes) {
    ByteBuffer buffer = ByteBuffer.allocate(BYTES).putInt(MAGIC);
    bootstrapAddress.write(buffer);
    return new UniqueId(buffer.putInt(backendIdBytes).putInt(checksum(buffer.array())).array());
  }

  /**
   * Reads what {@link #toBytes} gave.
   *
   * @throws IllegalArgumentException if the bytes are not an id, or are damaged
   */
  public static UniqueId fromBytes(byte[] bytes) {
    byte[] copy = Preconditions.notNull(bytes, "bytes").clone();
    Preconditions.check(
        copy.length >= BYTES,
        "A unique id has at least %s bytes, but this has %s.",
        BYTES,
        copy.length);
    ByteBuffer buffer = ByteBuffer.wrap(copy);
    Preconditions.check(
        buffer.getInt(0) == MAGIC,
        "These bytes are not a unique id of this version of spark-xccl.");
    Preconditions.check(
        buffer.getInt(copy.length - Integer.BYTES) == checksum(copy),
        "This unique id is damaged: its checksum is wrong.");
    return new UniqueId(copy);
  }

  /** {@link Backend#uniqueIdSize} bytes. */
  public byte[] toBytes() {
    return bytes.clone();
  }

  BootstrapAddress bootstrapAddress() {
    return BootstrapAddress.read(ByteBuffer.wrap(bytes).position(Integer.BYTES));
  }

  int backendIdBytes() {
    return ByteBuffer.wrap(bytes).getInt(Integer.BYTES + BootstrapAddress.BYTES);
  }

  private static int checksum(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, bytes.length - Integer.BYTES);
    return (int) crc.getValue();
  }

  private Object readResolve() {
    return fromBytes(bytes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof UniqueId id && MessageDigest.isEqual(bytes, id.bytes);
  }

  @Override
  public int hashCode() {
    return checksum(bytes);
  }

  @Override
  public String toString() {
    return "UniqueId(" + bytes.length + " bytes)";
  }
}
