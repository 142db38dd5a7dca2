package org.xccl.job;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.TaskContext;
import org.xccl.job.internals.Blocks;
import org.xccl.mesh.Daemons;
import scala.reflect.ClassTag;

/** In a task: a rank's blocks, all held in its own executor so that every epoch reads locally. */
final class Share<T> implements Iterable<T>, AutoCloseable {
  private final TaskContext task;

  /** For each partition, in order, the RDD under whose id this executor has it. */
  private final Map<Integer, Integer> stores = new LinkedHashMap<>();

  private final List<Runnable> unlocks = new ArrayList<>();
  private final List<Runnable> removals = new ArrayList<>();

  Share(TaskContext task) {
    this.task = task;
  }

  /** Secures a local block, or copies a remote one under the id {@code spareRdd}. */
  void add(StoredInput.Block block, ClassTag<T> tag, int spareRdd) {
    int partition = block.partition();
    Optional<Runnable> kept = Blocks.keep(block.rdd(), partition);
    kept.ifPresent(unlocks::add);
    if (kept.isEmpty()) {
      Iterator<T> rows =
          Blocks.readRemote(block.rdd(), partition, tag)
              .orElseThrow(() -> gone(partition, XcclJobException.Outlook.NOT_STARTED));
      Blocks.write(spareRdd, partition, rows, tag, false);
      removals.add(Blocks.remover(spareRdd, partition));
    }
    stores.put(partition, kept.isPresent() ? block.rdd() : spareRdd);
  }

  Set<Integer> partitions() {
    return stores.keySet();
  }

  Iterator<T> rowsOf(int partition) {
    return new Rows(List.of(partition).iterator());
  }

  @Override
  public Iterator<T> iterator() {
    return new Rows(stores.keySet().iterator());
  }

  @Override
  public void close() {
    unlocks.forEach(Runnable::run);
    if (!removals.isEmpty()) {
      // A half-read block stays locked until Spark has ended this task.
      Daemons.start("remove-blocks", () -> removals.forEach(Runnable::run));
    }
  }

  private static XcclJobException gone(int partition, XcclJobException.Outlook outlook) {
    return new XcclJobException(
        "Partition "
            + partition
            + " of the input is no longer stored: it was evicted or unpersisted, or its executor"
            + " was lost.",
        null,
        outlook);
  }

  private final class Rows implements Iterator<T> {
    private final Iterator<Integer> partitions;
    private Iterator<T> rows = Collections.emptyIterator();
    private int read;

    Rows(Iterator<Integer> partitions) {
      this.partitions = partitions;
    }

    @Override
    public boolean hasNext() {
      while (!rows.hasNext()) {
        if (!partitions.hasNext()) {
          return false;
        }
        int partition = partitions.next();
        rows =
            Blocks.<T>readLocal(requireNonNull(stores.get(partition)), partition)
                .orElseThrow(() -> gone(partition, XcclJobException.Outlook.LOST));
      }
      return true;
    }

    @Override
    public T next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      if (read++ % 64 == 0) {
        task.killTaskIfInterrupted();
      }
      return rows.next();
    }
  }
}
