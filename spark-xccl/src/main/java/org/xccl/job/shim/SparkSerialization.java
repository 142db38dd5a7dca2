package org.xccl.job.shim;

import java.nio.ByteBuffer;
import org.apache.spark.SparkEnv;
import org.apache.spark.serializer.Serializer;
import org.jspecify.annotations.Nullable;

/** Reads bytes with Spark's serializers, whose class loader has the application's classes. */
@SuppressWarnings("TypeParameterUnusedInFormals") // the caller knows what was written
public final class SparkSerialization {
  private SparkSerialization() {}

  /** For bytes from the serializer that the application has configured. */
  public static <R extends @Nullable Object> R read(byte[] bytes) {
    return read(SparkEnv.get().serializer(), bytes);
  }

  /** For bytes in Java's serial form. */
  public static <R extends @Nullable Object> R readJava(byte[] bytes) {
    return read(SparkEnv.get().closureSerializer(), bytes);
  }

  private static <R extends @Nullable Object> R read(Serializer serializer, byte[] bytes) {
    return serializer.newInstance().deserialize(ByteBuffer.wrap(bytes), ScalaBridge.<R>anyTag());
  }
}
