package org.xccl.job.placement;

import java.util.Optional;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;

/**
 * How many ranks a job may start with.
 *
 * @param least the fewest
 * @param isFixed whether that is also the most
 * @param partitions how many the input has, which is the aim under dynamic allocation; 0 to aim at
 *     the executors that are there
 * @param awaitsGrowth whether that aim is worth a wait for more executors
 */
public record RankCount(int least, boolean isFixed, int partitions, boolean awaitsGrowth) {
  public static RankCount of(Optional<Integer> fixed, JobConfig config) {
    return new RankCount(
        fixed.orElseGet(() -> config.valueOf(ConfigEntry.MIN_RANKS)), fixed.isPresent(), 0, false);
  }

  public RankCount forPartitions(int count, boolean worthAWait) {
    return new RankCount(least, isFixed, count, worthAWait && count > 0);
  }
}
