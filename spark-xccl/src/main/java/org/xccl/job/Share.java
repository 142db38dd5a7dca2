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
import java.util.stream.Collectors;
import org.apache.spark.TaskContext;
import org.xccl.job.internals.Blocks;
import org.xccl.mesh.Daemons;
import scala.reflect.ClassTag;

/** In a task: a rank's blocks, all held in its own executor so that every epoch reads locally. */
final class Share<T> implements Iterable<T>, AutoCloseable {
  private final TaskContext task;

  private record Stored(int rdd, int index) {}

  /** For each partition, in order, where this executor has this rank's rows of it. */
  private final Map<Integer, Stored> stores = new LinkedHashMap<>();

  private final List<Runnable> unlocks = new ArrayList<>();
  private final List<Runnable> removals = new ArrayList<>();

  Share(TaskContext task) {
    this.task = task;
  }

  /**
   * Secures the rows. A whole partition that is here stays where it is; any other is copied under
   * the id {@code spareRdd}.
   */
  void take(List<Piece> pieces, Map<Integer, ClassTag<T>> tags, int spareRdd) {
    pieces.stream()
        .collect(Collectors.groupingBy(Piece::block, LinkedHashMap::new, Collectors.toList()))
        .forEach(
            (block, own) ->
                stores.put(
                    block.partition(),
                    secure(block, own, requireNonNull(tags.get(block.rdd())), spareRdd)));
  }

  private Stored secure(
      StoredInput.Block block, List<Piece> pieces, ClassTag<T> tag, int spareRdd) {
    int partition = block.partition();
    boolean whole = Piece.coverAll(pieces);
    Optional<Runnable> kept = whole ? Blocks.keep(block.rdd(), partition) : Optional.empty();
    if (kept.isPresent()) {
      unlocks.add(kept.get());
      return new Stored(block.rdd(), partition);
    }
    Iterator<T> rows =
        Blocks.<T>readLocal(block.rdd(), partition)
            .or(() -> Blocks.readRemote(block.rdd(), partition, tag))
            .orElseThrow(() -> gone(partition, XcclJobException.Outlook.NOT_STARTED));
    int index = pieces.get(0).id();
    Blocks.write(spareRdd, index, whole ? rows : Piece.select(pieces, rows), tag, false);
    removals.add(Blocks.remover(spareRdd, index));
    return new Stored(spareRdd, index);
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
        Stored stored = requireNonNull(stores.get(partition));
        rows =
            Blocks.<T>readLocal(stored.rdd, stored.index)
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
