package org.xccl.job.input;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;
import org.xccl.job.shim.Blocks;
import org.xccl.job.shim.Lineage;
import org.xccl.job.shim.ScalaBridge;

/**
 * On the driver: has every partition of one evaluation of the input stored before the ranks start.
 * The user's cache is used where it lies, and an ordinary stage stores what that lacks.
 *
 * <p>Partitions that were computed at different times belong to one evaluation only if each is
 * independent of the others. Behind a shuffle they are not: a recomputed map task may send its rows
 * to other partitions. So there the loss of one stored partition discards them all.
 */
public final class StoredInput<T> implements AutoCloseable {
  /** Row counts of users' cached RDDs, so that only the first job over one has to count. */
  private static final Map<RDD<?>, long[]> COUNTS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final InputSource<T> source;
  private final boolean needsCounts;
  private final StageRunner stages;
  private final Map<Integer, PartitionWriter.Receipt> receipts = new HashMap<>();

  /** Has no rows of its own. The blocks that this job stores go under its id. */
  private @Nullable JavaRDD<?> owner;

  private boolean usesCache;

  public StoredInput(InputSource<T> source, boolean needsCounts, StageRunner stages) {
    this.source = source;
    this.needsCounts = needsCounts;
    this.stages = stages;
    this.usesCache = source.isCached();
  }

  public InputSource<T> source() {
    return source;
  }

  /** Stores what is missing, and lists the partitions that may have rows, in order. */
  public List<StoredPartition> prepare() {
    List<StoredPartition> found = new ArrayList<>(usesCache ? inCache() : List.of());
    boolean[] cached = new boolean[source.rows().getNumPartitions()];
    found.forEach(stored -> cached[stored.partition()] = true);
    found.addAll(store(IntStream.range(0, cached.length).filter(each -> !cached[each]).toArray()));
    found.sort(Comparator.comparingInt(StoredPartition::partition));
    return found;
  }

  /** For when a cached block has vanished. The job's own blocks spill, and are never evicted. */
  public void stopUsingCache() {
    usesCache = false;
  }

  private List<StoredPartition> inCache() {
    int[] all = IntStream.range(0, source.rows().getNumPartitions()).toArray();
    List<Blocks.Id> blocks =
        Arrays.stream(all).mapToObj(each -> new Blocks.Id(source.cache().id(), each)).toList();
    List<List<String>> holders = Blocks.holders(blocks);
    long[] counts = COUNTS.get(source.cache());
    if (holders.contains(List.of()) || (needsCounts && counts == null)) {
      discard(); // it may be of another evaluation than what Spark is about to cache
      // Counting also makes Spark cache the partitions.
      counts =
          stages.run(source.rows(), all, new Counter<T>()).stream()
              .mapToLong(count -> count[0])
              .toArray();
      COUNTS.put(source.cache(), counts);
      holders = Blocks.holders(blocks);
    }
    List<StoredPartition> found = new ArrayList<>();
    for (int each : all) {
      if (!holders.get(each).isEmpty()) {
        long rows = counts == null ? 1 : counts[each];
        found.add(new StoredPartition(each, blocks.get(each), rows, holders.get(each), true, true));
      }
    }
    return found;
  }

  private List<StoredPartition> store(int[] partitions) {
    if (partitions.length == 0) {
      return List.of();
    }
    boolean independent = Lineage.hasIndependentPartitions(source.rows().rdd());
    locate(partitions).stream()
        .filter(stored -> stored.holders().isEmpty())
        .forEach(lost -> receipts.remove(lost.partition()));
    if (!independent && !Arrays.stream(partitions).allMatch(receipts::containsKey)) {
      discard();
    }
    int[] missing = Arrays.stream(partitions).filter(each -> !receipts.containsKey(each)).toArray();
    if (missing.length > 0) {
      owner = owner != null ? owner : Blocks.newOwner(source.rows().context(), "xccl input");
      List<long[]> results =
          stages.run(
              source.rows(), missing, new PartitionWriter<>(owner.id(), source.needsCopies()));
      for (int i = 0; i < missing.length; i++) {
        receipts.put(missing[i], PartitionWriter.Receipt.of(results.get(i)));
      }
    }
    if (!independent
        && receipts.values().stream().map(PartitionWriter.Receipt::stageAttempt).distinct().count()
            > 1) {
      discard();
      throw StageRunner.mixedEvaluations();
    }
    return locate(partitions);
  }

  /** Those of these partitions that this job has stored, leaving out the empty ones. */
  private List<StoredPartition> locate(int[] partitions) {
    List<Integer> stored =
        Arrays.stream(partitions)
            .filter(each -> receipts.containsKey(each) && receipts.get(each).rows() > 0)
            .boxed()
            .toList();
    List<Blocks.Id> blocks =
        stored.stream()
            .map(each -> new Blocks.Id(requireNonNull(owner).id(), receiptOf(each).index()))
            .toList();
    List<List<String>> holders = Blocks.holders(blocks);
    return IntStream.range(0, stored.size())
        .mapToObj(i -> {
          PartitionWriter.Receipt receipt = receiptOf(stored.get(i));
          return new StoredPartition(
              stored.get(i),
              blocks.get(i),
              receipt.rows(),
              holders.get(i),
              false,
              receipt.movable());
        })
        .toList();
  }

  private PartitionWriter.Receipt receiptOf(int partition) {
    return requireNonNull(receipts.get(partition));
  }

  /** Drops what this job has stored, so that {@link #prepare} evaluates it again. */
  public void discard() {
    Blocks.unpersist(owner);
    owner = null;
    receipts.clear();
  }

  @Override
  public void close() {
    discard();
  }

  private record Counter<T>() implements ScalaBridge.PartitionTask<T> {
    @Override
    public long[] run(TaskContext task, Iterator<T> rows) {
      long count = 0;
      for (; rows.hasNext(); rows.next()) {
        count++;
      }
      return new long[] {count};
    }
  }
}
