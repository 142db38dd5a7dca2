package org.xccl.ml.fit;

import org.xccl.XcclException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import org.apache.commons.lang3.SerializationUtils;


/** Java's serial form, for what one fit's ranks and driver send each other. Kryo lacks records. */
 public final class JavaSerialization {
  private JavaSerialization() {}

   public static byte[] write(Serializable value) {
    return SerializationUtils.serialize(value);
  }

  /** The stream finds classes through its caller's loader, so a library cannot do this for us. */
   public static <T> T read(byte[] bytes, Class<T> type) {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return type.cast(in.readObject());
    } catch (IOException | ClassNotFoundException e) {
      throw new XcclException("The driver and the executors run different jars: " + e, e);
    }
  }
}
