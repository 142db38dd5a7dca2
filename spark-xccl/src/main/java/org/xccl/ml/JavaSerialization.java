package org.xccl.ml;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import org.apache.commons.lang3.SerializationUtils;
import org.xccl.XcclException;

/** Java's serial form, for what one fit's ranks and driver send each other. Kryo lacks records. */
final class JavaSerialization {
  private JavaSerialization() {}

  static byte[] write(Serializable value) {
    return SerializationUtils.serialize(value);
  }

  /** The stream finds classes through its caller's loader, so a library cannot do this for us. */
  static <T> T read(byte[] bytes, Class<T> type) {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return type.cast(in.readObject());
    } catch (IOException | ClassNotFoundException e) {
      throw new XcclException("The driver and the executors run different jars: " + e, e);
    }
  }
}
