package org.xccl.job;

import java.io.ByteArrayOutputStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;
import org.xccl.job.internals.ScalaBridge;

/** Turns what ranks return into bytes, so that its size is known before anything is sent. */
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

  /** The same on rank 0. The other ranks' results are not sent. */
  static byte[] encodeOnRoot(@Nullable Object result, Rank<?> rank) {
    return rank.comm().rank() == 0 ? encode(result, rank) : new byte[0];
  }
}
