package org.xccl.job.input;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.xccl.common.DaemonThreads;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.Blocks;
import org.xccl.job.shim.ScalaBridge;
import scala.reflect.ClassTag;

/**
 * In a task: brings a rank's rows into its executor, and keeps them there until it is closed.
 *
 * <p>Replicas of a partition may hold its rows in different orders, so positions mean something
 * only within one replica. A partition that ranks share is therefore read once, by one rank, which
 * stores each range as a block for its owner to fetch.
 */
public final class InputLoader<T> implements AutoCloseable {
  /**
   * Consecutive rows of a partition that go to one rank.
   *
   * @param number counts the ranges of all partitions
   */
  private record Range(int number, int rank, InputSplit first) {}

  private final TaskContext task;
  private final InputPlan<T> plan;
  private final List<Runnable> unlocks = new ArrayList<>();
  private final List<Runnable> removals = new ArrayList<>();

  public InputLoader(TaskContext task, InputPlan<T> plan) {
    this.task = task;
    this.plan = plan;
  }

  /**
   * Every rank calls this together.
   *
   * @param executors each rank's executor
   * @param onAllRanks runs an action, and returns once every rank has run its own
   */
  public RankInput<T> load(
      PartitionAssignment assignment,
      List<String> executors,
      int rank,
      Consumer<Runnable> onAllRanks) {
    List<List<Range>> partitions = rangesByPartition(assignment);
    List<List<Range>> shared = partitions.stream().filter(ranges -> ranges.size() > 1).toList();
    if (!shared.isEmpty()) {
      onAllRanks.accept(() ->
          shared.stream()
              .filter(ranges -> readerOf(ranges, executors) == rank)
              .forEach(ranges -> cut(ranges, executors, rank)));
    }
    Map<Integer, List<RankInput.Part>> parts = new LinkedHashMap<>();
    for (List<Range> ranges : partitions) {
      for (Range range : ranges) {
        if (range.rank == rank) {
          StoredPartition stored = range.first.stored();
          parts
              .computeIfAbsent(stored.partition(), unused -> new ArrayList<>())
              .add(
                  ranges.size() == 1
                      ? makeLocal(range, stored.block(), stored.inUsersCache())
                      : makeLocal(range, blockOf(range), false));
        }
      }
    }
    return new RankInput<>(task, parts, plan.decoder());
  }

  /** Stores values that the task needs until it ends, spilling if need be. */
  public Blocks.Id storeScratch(Iterator<?> values) {
    // The blocks of ranges have low indexes, so a high one cannot collide with them.
    Blocks.Id block = new Blocks.Id(plan.spareRdd(), Integer.MAX_VALUE - task.partitionId());
    write(block, values, ScalaBridge.anyTag(), false);
    return block;
  }

  private static List<List<Range>> rangesByPartition(PartitionAssignment assignment) {
    Map<InputSplit, Integer> owners = new TreeMap<>(InputSplit.IN_ORDER);
    for (int rank = 0; rank < assignment.shares().size(); rank++) {
      for (InputSplit split : assignment.shares().get(rank)) {
        owners.put(split, rank);
      }
    }
    List<List<Range>> partitions = new ArrayList<>();
    List<Range> ranges = new ArrayList<>();
    int number = 0;
    for (Map.Entry<InputSplit, Integer> owner : owners.entrySet()) {
      if (owner.getKey().from() == 0) {
        ranges = new ArrayList<>();
        partitions.add(ranges);
      }
      if (ranges.isEmpty() || ranges.get(ranges.size() - 1).rank != owner.getValue()) {
        ranges.add(new Range(number++, owner.getValue(), owner.getKey()));
      }
    }
    return partitions;
  }

  /** Prefers a rank beside the partition, and then one that gets part of it. */
  private static int readerOf(List<Range> ranges, List<String> executors) {
    InputSplit first = ranges.get(0).first;
    return IntStream.concat(
            ranges.stream().mapToInt(Range::rank), IntStream.range(0, executors.size()))
        .boxed()
        .min(Comparator.comparing(rank -> !first.isIn(executors.get(rank))))
        .orElseThrow();
  }

  private void cut(List<Range> ranges, List<String> executors, int rank) {
    StoredPartition stored = ranges.get(0).first.stored();
    Iterator<T> rows =
        RankInput.rowsIn(
            read(stored, stored.block(), stored.inUsersCache()),
            stored.inUsersCache() ? plan.decoder() : null);
    for (int i = 0; i < ranges.size(); i++) {
      Range range = ranges.get(i);
      // The last range has no end, so a count that is out of date loses no row.
      long length =
          i + 1 < ranges.size()
              ? ranges.get(i + 1).first.from() - range.first.from()
              : Long.MAX_VALUE;
      write(
          blockOf(range),
          LongStream.range(0, length)
              .takeWhile(unused -> rows.hasNext())
              .mapToObj(unused -> rows.next())
              .iterator(),
          ScalaBridge.anyTag(),
          !executors.get(range.rank).equals(executors.get(rank)));
    }
  }

  private RankInput.Part makeLocal(Range range, Blocks.Id block, boolean inUsersCache) {
    // If decommissioning moved this replica, a later epoch might read another, in another order.
    boolean pins = inUsersCache && range.first.stored().holders().size() > 1;
    Optional<Runnable> kept = Blocks.keep(block, pins);
    if (kept.isPresent()) {
      unlocks.add(kept.get());
      return new RankInput.Part(block, inUsersCache, tagOf(inUsersCache));
    }
    Blocks.Id copy = new Blocks.Id(plan.spareRdd(), 2 * range.number + 1);
    write(copy, read(range.first.stored(), block, inUsersCache), tagOf(inUsersCache), false);
    return new RankInput.Part(copy, inUsersCache, tagOf(inUsersCache));
  }

  private Blocks.Id blockOf(Range range) {
    return new Blocks.Id(plan.spareRdd(), 2 * range.number);
  }

  private ClassTag<?> tagOf(boolean inUsersCache) {
    return inUsersCache ? plan.cacheTag() : ScalaBridge.anyTag();
  }

  private Iterator<?> read(StoredPartition stored, Blocks.Id block, boolean inUsersCache) {
    return Blocks.readLocal(block)
        .or(() -> Blocks.readRemote(block, tagOf(inUsersCache)))
        .orElseThrow(() -> unreadable(stored.partition(), block));
  }

  private static AttemptFailedException unreadable(int partition, Blocks.Id block) {
    List<String> holders = Blocks.holders(List.of(block)).get(0);
    return holders.isEmpty()
        ? RankInput.gone(partition, Retry.FREE)
        : new AttemptFailedException(
            "Partition "
                + partition
                + " of the input could not be fetched from executor "
                + holders.get(0)
                + ", whose log has the cause. Rows that move between executors must be"
                + " Serializable, or registered with Kryo.",
            null,
            Retry.FREE);
  }

  private void write(Blocks.Id block, Iterator<?> values, ClassTag<?> tag, boolean announce) {
    try {
      Blocks.write(block, values, tag, announce);
    } catch (Exception e) { // Scala throws checked exceptions without declaring them
      if (Blocks.isDecommissioning()) {
        throw new AttemptFailedException(
            "Its executor is being decommissioned, and takes no more rows.", e, Retry.FREE);
      }
      throw e;
    }
    removals.add(Blocks.remover(block, announce));
  }

  @Override
  public void close() {
    unlocks.forEach(Runnable::run);
    if (!removals.isEmpty()) {
      // A half-read block stays locked until Spark has ended this task.
      DaemonThreads.start("remove-blocks", () -> removals.forEach(Runnable::run));
    }
  }
}
