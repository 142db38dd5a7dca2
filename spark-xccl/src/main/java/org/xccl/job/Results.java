package org.xccl.job;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.serializer.Serializer;
import org.jspecify.annotations.Nullable;
import org.xccl.job.internals.ScalaBridge;

/** Turns what ranks return into bytes, so that its size is known before anything is sent. */
@SuppressWarnings("TypeParameterUnusedInFormals") // the caller knows what its ranks returned
final class Results {
  private Results() {}

  /**
   * The most that the driver takes from one job. One array holds a result, so it is under 2 GiB.
   */
  static long limit(SparkConf conf) {
    long configured = conf.getSizeAsBytes("spark.driver.maxResultSize", "1g");
    return Math.min(configured > 0 ? configured : Long.MAX_VALUE, Integer.MAX_VALUE - (1 << 20));
  }

  static byte[] encode(@Nullable Object result, Rank<?> rank) {
    ByteArrayOutputStream bytes =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void write(byte[] more, int offset, int length) {
            rank.driver().checkFits((long) size() + length);
            super.write(more, offset, length);
          }
        };
    try (var stream = SparkEnv.get().serializer().newInstance().serializeStream(bytes)) {
      stream.writeObject(result, ScalaBridge.anyTag());
    }
    return bytes.toByteArray();
  }

  static <R extends @Nullable Object> R decode(byte[] bytes) {
    return read(SparkEnv.get().serializer(), bytes);
  }

  static <R extends @Nullable Object> R read(Serializer serializer, byte[] bytes) {
    return serializer.newInstance().deserialize(ByteBuffer.wrap(bytes), ScalaBridge.<R>anyTag());
  }
}
