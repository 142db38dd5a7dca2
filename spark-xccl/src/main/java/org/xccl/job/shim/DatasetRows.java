package org.xccl.job.shim;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SerializeFromObject;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.storage.StorageLevel;
import scala.runtime.AbstractFunction1;

/** Gets at a Dataset's rows in ways that its public API does not offer. */
public final class DatasetRows {
  private DatasetRows() {}

  /**
   * A cached Dataset.
   *
   * @param rows with the same partitions as {@code batches}
   * @param batches the RDD whose blocks are the cache
   */
  public record Cache<T>(JavaRDD<T> rows, RDD<?> batches, BatchDecoder<T> decoder) {}

  /**
   * The rows, each an object of its own. Spark hands on the very objects that a typed function
   * returns, which may be one refilled object, so those pass through the encoder here.
   */
  public static <T> JavaRDD<T> distinctObjects(Dataset<T> data) {
    boolean hasUsersObjects =
        data.queryExecution()
            .analyzed()
            .exists(
                new AbstractFunction1<LogicalPlan, Object>() {
                  @Override
                  public Object apply(LogicalPlan node) {
                    return node instanceof SerializeFromObject;
                  }
                });
    return hasUsersObjects ? decode(data.queryExecution().toRdd(), data) : data.toJavaRDD();
  }

  public static <T> Optional<Cache<T>> cacheOf(Dataset<T> data) {
    if (data.storageLevel().equals(StorageLevel.NONE())) {
      return Optional.empty();
    }
    // Planned anew, since the Dataset may have been planned before it was cached.
    Dataset<T> planned = data.as(data.encoder());
    if (!(planned.queryExecution().optimizedPlan() instanceof InMemoryRelation relation)) {
      return Optional.empty();
    }
    RDD<?> batches = relation.cacheBuilder().cachedColumnBuffers();
    JavaRDD<T> rows = decode(planned.queryExecution().toRdd(), data);
    JavaRDD<Object> handedOver =
        ScalaBridge.mapPartitions(
            JavaSparkContext.fromSparkContext(batches.context()).parallelize(List.of(0), 1),
            unused -> BatchDecoder.handedOver());
    Object columns = ScalaBridge.call(relation, "output");
    RDD<T> pipeline =
        decode(
                (RDD<?>)
                    ScalaBridge.call(
                        relation.cacheBuilder().serializer(),
                        "convertCachedBatchToInternalRow",
                        handedOver.rdd(),
                        columns,
                        columns,
                        SQLConf.get()),
                data)
            .rdd();
    return rows.getNumPartitions() == batches.getNumPartitions()
        ? Optional.of(
            new Cache<>(rows, batches, new BatchDecoder<>(pipeline, pipeline.partitions()[0])))
        : Optional.empty();
  }

  /** Makes objects of Catalyst's rows with a Dataset's encoder. */
  private static <T> JavaRDD<T> decode(RDD<?> internalRows, Dataset<T> like) {
    Object frame =
        ScalaBridge.call(
            like.sparkSession(), "internalCreateDataFrame", internalRows, like.schema(), false);
    return ((Dataset<?>) frame).as(like.encoder()).toJavaRDD();
  }

  /**
   * In a task: makes rows of cached batches. Spark offers that only as a transformation of an RDD,
   * so this runs one over an RDD that yields whatever batches its thread has been handed.
   */
  public static final class BatchDecoder<T> implements Serializable {
    private static final long serialVersionUID = 1;
    private static final ThreadLocal<Iterator<?>> BATCHES = new ThreadLocal<>();

    private final RDD<T> pipeline;

    @SuppressWarnings("serial") // Spark's partitions are serializable
    private final Partition only;

    private BatchDecoder(RDD<T> pipeline, Partition only) {
      this.pipeline = pipeline;
      this.only = only;
    }

    public Iterator<T> decode(Iterator<?> batches) {
      BATCHES.set(batches);
      try {
        return ScalaBridge.toJava(pipeline.iterator(only, TaskContext.get()));
      } finally {
        BATCHES.remove();
      }
    }

    @SuppressWarnings("unchecked")
    private static Iterator<Object> handedOver() {
      return (Iterator<Object>) BATCHES.get();
    }
  }
}
