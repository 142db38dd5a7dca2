package org.xccl.job.shim;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.BlockSavedOnDecommissionedBlockManagerException;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.util.io.ChunkedByteBuffer;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.common.Iterators;
import scala.Option;
import scala.reflect.ClassTag;

/**
 * Stored partitions, by RDD id and index. Ranks read and write these directly because Spark limits
 * what a barrier stage's lineage may hold, and a partition that is recomputed inside one would see
 * the wrong task context.
 */
public final class Blocks {
  /** Names a block. The index need not be a partition of that RDD. */
  public record Id(int rdd, int index) implements Serializable {
    private BlockId sparks() {
      return new RDDBlockId(rdd, index);
    }
  }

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

  /** An RDD without rows, under whose id blocks can be stored. Unpersisting it removes them. */
  public static JavaRDD<?> newOwner(SparkContext context, String name) {
    return context
        .emptyRDD(ScalaBridge.anyTag())
        .toJavaRDD()
        .setName(name)
        .persist(StorageLevel.MEMORY_AND_DISK());
  }

  /** Removes an RDD's blocks from every executor, and leaves its storage level as it is. */
  public static void removeAll(RDD<?> rdd) {
    manager().master().removeRdd(rdd.id(), true);
  }

  /** The executors that hold each block. The public API's answer is stale. */
  public static List<List<String>> holders(List<Id> blocks) {
    if (blocks.isEmpty()) {
      return List.of();
    }
    Object ids = blocks.stream().map(Id::sparks).toArray(BlockId[]::new);
    return ScalaBridge.toList(ScalaBridge.call(manager().master(), "getLocations", ids)).stream()
        .map(each ->
            ScalaBridge.<BlockManagerId>toList(each).stream()
                .map(BlockManagerId::executorId)
                .toList())
        .toList();
  }

  public static Optional<Iterator<?>> readLocal(Id block) {
    return values(manager().getLocalValues(block.sparks()));
  }

  /**
   * Spark picks the serializer from the tag, so it must be the one that the block was stored with.
   */
  public static Optional<Iterator<?>> readRemote(Id block, ClassTag<?> tag) {
    return values(manager().getRemoteValues(block.sparks(), tag));
  }

  /** Whether Spark is moving this executor's blocks to others, and refuses new ones. */
  public static boolean isDecommissioning() {
    return manager().decommissioner().isDefined();
  }

  /**
   * Stores values in this executor, spilling if need be. Only an announced block is seen by others.
   * An executor that is being decommissioned stores such a block in another.
   */
  @SuppressWarnings("unchecked")
  public static <T> void write(Id block, Iterator<T> values, ClassTag<?> anyTag, boolean announce) {
    ClassTag<T> tag = (ClassTag<T>) anyTag;
    try {
      if (!manager()
          .putIterator(
              block.sparks(),
              ScalaBridge.toScala(values),
              StorageLevel.MEMORY_AND_DISK(),
              announce,
              tag)) {
        throw new XcclException("Spark could not store rows in memory or on disk.");
      }
    } catch (Exception e) { // Scala throws checked exceptions without declaring them
      // Spark refuses before it reads a value, so a refusal that names another block came from
      // them.
      if (!announce
          || !(e instanceof BlockSavedOnDecommissionedBlockManagerException refusal)
          || !String.valueOf(refusal.getMessage()).contains(block.sparks().name() + " ")) {
        throw e;
      }
      writeToPeer(block, values, tag);
    }
  }

  private static <T> void writeToPeer(Id block, Iterator<T> values, ClassTag<T> tag) {
    BlockManager manager = manager();
    List<BlockManagerId> peers = ScalaBridge.toList(ScalaBridge.call(manager, "getPeers", true));
    if (peers.isEmpty()) {
      throw new XcclException(
          "This executor is being decommissioned, and no other can take its rows.");
    }
    BlockManagerId peer = peers.get(block.index() % peers.size());
    ChunkedByteBuffer bytes =
        manager
            .serializerManager()
            .dataSerializeWithExplicitClassTag(
                block.sparks(),
                ScalaBridge.toScala(Iterators.<T, Object>map(values, row -> row)),
                tag);
    var unused =
        ScalaBridge.callWithDefaults(
            manager.blockTransferService(),
            "uploadBlockSync",
            peer.host(),
            peer.port(),
            peer.executorId(),
            block.sparks(),
            new NioManagedBuffer(bytes.toByteBuffer()),
            StorageLevel.MEMORY_AND_DISK(),
            tag);
  }

  /** The result waits until the block's readers have finished. */
  public static Runnable remover(Id block, boolean announced) {
    BlockManager manager = manager();
    return () -> manager.removeBlock(block.sparks(), announced);
  }

  /**
   * Keeps a local block from being dropped, until the result is run on this thread. Unless it is to
   * be pinned, one that would only move to disk is left free to. Empty if this executor lacks the
   * block.
   */
  public static Optional<Runnable> keep(Id block, boolean pins) {
    BlockId id = block.sparks();
    var lock = manager().blockInfoManager().lockForReading(id, true);
    if (lock.isEmpty()) {
      return Optional.empty();
    }
    BlockManager manager = manager();
    Runnable unlock = () -> manager.releaseLock(id, Option.empty());
    if (pins || !lock.get().level().useDisk()) {
      return Optional.of(unlock);
    }
    unlock.run();
    return Optional.of(() -> {});
  }

  private static Optional<Iterator<?>> values(Option<BlockResult> found) {
    return found.isEmpty() ? Optional.empty() : Optional.of(ScalaBridge.toJava(found.get().data()));
  }

  private static BlockManager manager() {
    return SparkEnv.get().blockManager();
  }
}
