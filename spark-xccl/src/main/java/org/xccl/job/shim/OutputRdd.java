package org.xccl.job.shim;

import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.StorageLevel;
import org.xccl.XcclException;

/**
 * Reads the blocks that ranks have stored under another RDD's id. That RDD is its parent, so Spark
 * sends tasks to where the blocks lie. The parent is never computed.
 */
public final class OutputRdd<R> extends RDD<R> {
  private static final long serialVersionUID = 1;

  private final RDD<?> owner;
  private final int ranks;

  /** The owner may have more partitions than there were ranks. */
  public OutputRdd(RDD<?> owner, int ranks) {
    super(owner, ScalaBridge.anyTag());
    this.owner = owner;
    this.ranks = ranks;
  }

  @Override
  public Partition[] getPartitions() {
    return Arrays.copyOf(owner.partitions(), ranks);
  }

  @Override
  @SuppressWarnings("unchecked")
  public scala.collection.Iterator<R> compute(Partition partition, TaskContext task) {
    Blocks.Id block = new Blocks.Id(owner.id(), partition.index());
    Iterator<?> rows =
        Blocks.readLocal(block)
            .or(() -> Blocks.readRemote(block, ScalaBridge.anyTag()))
            .orElseThrow(() ->
                new XcclException(
                    "The output of rank "
                        + partition.index()
                        + " is gone: its executor was lost, or it was unpersisted. It cannot be"
                        + " recomputed without the other ranks, so run mapPartitions again."));
    return new org.apache.spark.InterruptibleIterator<>(
        task, ScalaBridge.toScala((Iterator<R>) rows));
  }

  /** Undoes the user's own {@code persist} if there was one, and otherwise frees the rows. */
  @Override
  public RDD<R> unpersist(boolean blocking) {
    if (getStorageLevel().equals(StorageLevel.NONE())) {
      owner.unpersist(blocking);
    }
    return super.unpersist(blocking);
  }
}
