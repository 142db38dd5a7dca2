package org.xccl.job.rank;

import java.io.ByteArrayOutputStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;
import org.xccl.job.shim.ScalaBridge;

/** Turns what ranks return into bytes, so that its size is known before anything is sent. */
public final class RankResults {
  private RankResults() {}

  /**
   * The most that the driver takes from one job. One array holds a result, so it is under 2 GiB.
   */
  public static long limit(SparkConf conf) {
    long configured = conf.getSizeAsBytes("spark.driver.maxResultSize", "1g");
    return Math.min(configured > 0 ? configured : Long.MAX_VALUE, Integer.MAX_VALUE - (1 << 20));
  }

  public static byte[] encode(@Nullable Object result, RankContext<?> rank) {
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
  public static byte[] encodeOnRoot(@Nullable Object result, RankContext<?> rank) {
    return rank.comm().rank() == 0 ? encode(result, rank) : new byte[0];
  }
}
