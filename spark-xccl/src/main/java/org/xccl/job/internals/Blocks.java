package org.xccl.job.internals;

import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import scala.Option;
import scala.reflect.ClassTag;

/**
 * Stored partitions, by RDD id and index. Ranks read and write these directly because Spark limits
 * what a barrier stage's lineage may hold, and a partition that is recomputed inside one would see
 * the wrong task context.
 */
public final class Blocks {
  private Blocks() {}

  /**
   * Unpersists an RDD of ours. Spark would give up on an interrupted thread, and clear its flag.
   */
  public static void unpersist(@Nullable JavaRDD<?> rdd) {
    boolean interrupted = Thread.interrupted();
    if (rdd != null && !rdd.context().isStopped()) {
      rdd.unpersist(false);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** On the driver: the executors that hold each partition. The public API's answer is stale. */
  public static List<List<String>> holders(RDD<?> rdd) {
    BlockId[] ids =
        IntStream.range(0, rdd.getNumPartitions())
            .mapToObj(index -> new RDDBlockId(rdd.id(), index))
            .toArray(BlockId[]::new);
    List<Object> places =
        ScalaBridge.callForSeq(
            rdd.context().env().blockManager().master(),
            "getLocations",
            new Class<?>[] {BlockId[].class},
            (Object) ids);
    return places.stream()
        .map(
            each ->
                ScalaBridge.<BlockManagerId>toList(each).stream()
                    .map(BlockManagerId::executorId)
                    .toList())
        .toList();
  }

  public static <T> Optional<Iterator<T>> readLocal(int rdd, int index) {
    return rows(manager().getLocalValues(new RDDBlockId(rdd, index)));
  }

  /** Spark picks the serializer from the tag, so it must be the RDD's own. */
  public static <T> Optional<Iterator<T>> readRemote(int rdd, int index, ClassTag<T> tag) {
    return rows(manager().getRemoteValues(new RDDBlockId(rdd, index), tag));
  }

  /**
   * Stores rows in this executor, spilling if need be. Only an announced block is seen by others.
   */
  public static <T> void write(
      int rdd, int index, Iterator<T> rows, ClassTag<T> tag, boolean announce) {
    if (!manager()
        .putIterator(
            new RDDBlockId(rdd, index),
            ScalaBridge.toScala(rows),
            StorageLevel.MEMORY_AND_DISK(),
            announce,
            tag)) {
      throw new XcclException(
          "Spark could not store partition " + index + " in memory or on disk.");
    }
  }

  /** Waits until the block's readers have finished. */
  public static Runnable remover(int rdd, int index) {
    BlockManager manager = manager();
    return () -> manager.removeBlock(new RDDBlockId(rdd, index), false);
  }

  /**
   * Keeps a local block from being dropped, until the result is run on this thread. One that would
   * only move to disk is left free to. Empty if this executor lacks the block.
   */
  public static Optional<Runnable> keep(int rdd, int index) {
    BlockId id = new RDDBlockId(rdd, index);
    var lock = manager().blockInfoManager().lockForReading(id, true);
    if (lock.isEmpty()) {
      return Optional.empty();
    }
    Runnable unlock = () -> manager().releaseLock(id, Option.empty());
    if (!lock.get().level().useDisk()) {
      return Optional.of(unlock);
    }
    unlock.run();
    return Optional.of(() -> {});
  }

  @SuppressWarnings("unchecked")
  private static <T> Optional<Iterator<T>> rows(Option<BlockResult> found) {
    return found.isEmpty()
        ? Optional.empty()
        : Optional.of((Iterator<T>) ScalaBridge.toJava(found.get().data()));
  }

  private static BlockManager manager() {
    return SparkEnv.get().blockManager();
  }
}
