package org.xccl.job.input;

import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/**
 * What the tasks of one attempt are told of its input.
 *
 * @param cacheTag the tag of the RDD that the user cached, from which Spark picks a serializer
 * @param decoder for the blocks of the user's cache, if they are not rows
 * @param spareRdd an unused id, under which ranks may store blocks of their own
 * @param earlierSplitIds each rank's splits in the checkpoint to restore, or empty. They apply only
 *     to as many ranks
 */
public record InputPlan<T>(
    List<StoredPartition> partitions,
    ClassTag<?> cacheTag,
    InputSource.@Nullable Decoder<T> decoder,
    int spareRdd,
    Sharing sharing,
    List<List<Integer>> earlierSplitIds)
    implements Serializable {
  /** How rows are balanced among the ranks. */
  public enum Sharing {
    /** For a single pass, which costs less than moving rows would. */
    WHERE_THEY_LIE,
    WHOLE_PARTITIONS,
    EVEN
  }

  /** By executor, how many rows lie there. */
  public Map<String, Long> rowsByExecutor() {
    Map<String, Long> rows = new HashMap<>();
    for (StoredPartition stored : partitions) {
      stored.holders().forEach(holder -> rows.merge(holder, stored.rows(), Long::sum));
    }
    return rows;
  }

  /** Whether so many ranks get the splits that they had at the checkpoint. */
  public boolean repeatsSplitsOn(int ranks) {
    return earlierSplitIds.size() == ranks;
  }

  /** Assigns the partitions to tasks that run in these executors. */
  public PartitionAssignment assign(List<String> executors) {
    boolean repeats = repeatsSplitsOn(executors.size());
    // Only the later splits of a cut partition have negative ids.
    boolean wasCut = earlierSplitIds.stream().flatMap(List::stream).anyMatch(id -> id < 0);
    List<InputSplit> splits =
        sharing == Sharing.EVEN || (repeats && wasCut)
            ? InputSplit.forEvenShares(partitions, executors.size())
            : InputSplit.whole(partitions);
    return repeats
        ? PartitionAssignment.repeating(earlierSplitIds, splits, executors)
        : PartitionAssignment.of(splits, executors, sharing != Sharing.WHERE_THEY_LIE);
  }
}
