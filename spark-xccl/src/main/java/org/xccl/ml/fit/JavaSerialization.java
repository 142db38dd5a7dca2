package org.xccl.ml.fit;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import org.apache.commons.lang3.SerializationUtils;
import org.xccl.XcclException;

/**
 * Serialises what a fit's ranks and its driver send each other. It uses Java's serialisation, since
 * Spark's Kryo cannot handle records.
 */
public final class JavaSerialization {
  private JavaSerialization() {}

  public static byte[] write(Serializable value) {
    return SerializationUtils.serialize(value);
  }

  /**
   * This does not call a library, because an {@link ObjectInputStream} finds classes through the
   * class loader of its caller, and a library's loader may not have this jar.
   */
  public static <T> T read(byte[] bytes, Class<T> type) {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return type.cast(in.readObject());
    } catch (IOException | ClassNotFoundException e) {
      throw new XcclException("The driver and the executors run different jars: " + e, e);
    }
  }
}
