package org.xccl.job.input;

import java.io.Serializable;
import java.util.Iterator;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;

/**
 * On the driver: where a job's rows come from.
 *
 * @param needsCopies whether {@code rows} might refill one object for several rows
 * @param cache the RDD whose blocks hold these rows, partition by partition, if it is persisted
 * @param decoder makes rows of those blocks' elements; null if they are the rows themselves
 */
public record InputSource<T>(
    JavaRDD<T> rows, boolean needsCopies, RDD<?> cache, @Nullable Decoder<T> decoder) {
  /** Turns the elements of one cached block into rows. */
  public interface Decoder<T> extends Serializable {
    Iterator<T> decode(Iterator<?> elements);
  }

  public static <T> InputSource<T> of(JavaRDD<T> rows, boolean needsCopies) {
    return new InputSource<>(rows, needsCopies, rows.rdd(), null);
  }

  public InputSource<T> withoutCopies() {
    return new InputSource<>(rows, false, cache, decoder);
  }

  public boolean isCached() {
    return !cache.getStorageLevel().equals(StorageLevel.NONE());
  }
}
