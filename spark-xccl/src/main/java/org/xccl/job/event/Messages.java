package org.xccl.job.event;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import org.apache.commons.lang3.SerializationUtils;
import org.xccl.XcclException;

/** Turns what the driver and its tasks tell each other into bytes, and back. */
public final class Messages {
  private Messages() {}

  public static byte[] toBytes(Serializable message) {
    return SerializationUtils.serialize(message);
  }

  /** Reads with this jar's class loader, which Spark's RPC may not have. */
  public static <M> M fromBytes(byte[] bytes, Class<M> type) {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return type.cast(in.readObject());
    } catch (IOException | ClassNotFoundException e) {
      throw new XcclException(
          "A task's message cannot be read. Do the driver and executors have the same spark-xccl"
              + " jar?",
          e);
    }
  }
}
