package org.xccl.job.launch;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;
import org.xccl.job.checkpoint.CheckpointManifest;
import org.xccl.job.checkpoint.RestorePoint;
import org.xccl.job.checkpoint.SavedShares;
import org.xccl.job.input.InputPlan;
import org.xccl.job.input.InputSource;
import org.xccl.job.input.StageRunner;
import org.xccl.job.input.StoredInput;
import org.xccl.job.input.StoredPartition;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.ScalaBridge;

/** On the driver: plans each attempt's input, so that it suits the checkpoint to be restored. */
final class JobInput<T> implements AutoCloseable {
  private final InputSource<T> source;
  private final InputPlan.Sharing sharing;
  private final StageRunner stages;
  private StoredInput<T> stored;

  /** The shares that {@link #stored} has been shuffled into, if any. */
  private @Nullable List<String> arrangedAs;

  JobInput(InputSource<T> source, InputPlan.Sharing sharing, StageRunner stages) {
    this.source = source;
    this.sharing = sharing;
    this.stages = stages;
    this.stored = storing(source);
  }

  InputPlan<T> plan(@Nullable RestorePoint point) {
    CheckpointManifest manifest = point == null ? null : point.manifest();
    List<List<Integer>> splitIds = point == null ? List.of() : point.splitIds();
    if (arrangedAs != null && (splitIds.isEmpty() || !isArrangedFor(manifest))) {
      replace(source, null);
    }
    InputPlan.Sharing chosen = sharing;
    if (arrangedAs != null) {
      chosen = InputPlan.Sharing.WHOLE_PARTITIONS;
      splitIds = IntStream.range(0, arrangedAs.size()).mapToObj(List::of).toList();
    } else if (manifest != null && manifest.format() == 1) {
      // Every job that wrote format 1 had even shares, and its state may depend on them.
      chosen = InputPlan.Sharing.EVEN;
    }
    return new InputPlan<>(
        prepare(),
        stored.source().cache().elementClassTag(),
        stored.source().decoder(),
        stages.context().emptyRDD(ScalaBridge.anyTag()).id(),
        chosen,
        splitIds);
  }

  /**
   * Makes later plans give each rank the rows that it had at this checkpoint.
   *
   * @return the damage that prevents it; empty if there is none
   */
  String arrangeFor(RestorePoint point) {
    SavedShares shares = SavedShares.of(point);
    if (isArrangedFor(point.manifest())) {
      throw new AttemptFailedException(
          "The ranks cannot be given the rows that they had at the checkpoint in "
              + point.folder().root()
              + ": the rows change as Spark's serializer copies them.");
    }
    String damage;
    try {
      damage = shares.findDamage(JavaSparkContext.fromSparkContext(stages.context()));
    } catch (Exception e) { // Scala throws SparkException without declaring it
      throw StageRunner.failure(e, null);
    }
    if (damage.isEmpty()) {
      replace(shares.arrange(source), shares.saved().shares());
    }
    return damage;
  }

  /** The rank count that the last plan needs, if its rows were shuffled into saved shares. */
  Optional<Integer> arrangedRanks() {
    return Optional.ofNullable(arrangedAs).map(List::size);
  }

  int partitions() {
    return source.rows().getNumPartitions();
  }

  /** For when a function has had the rows, and may have changed them. */
  void discard() {
    replace(source, null);
  }

  void stopUsingCache() {
    stored.stopUsingCache();
  }

  @Override
  public void close() {
    stored.close();
  }

  private List<StoredPartition> prepare() {
    try {
      return stored.prepare();
    } catch (AttemptFailedException e) {
      throw arrangedAs == null
          ? e
          : new AttemptFailedException(
              "The input has the checkpoint's rows in another order, and shuffling them back"
                  + " failed. "
                  + e.getMessage(),
              e.getCause(),
              e.retry());
    }
  }

  private boolean isArrangedFor(@Nullable CheckpointManifest manifest) {
    return manifest != null
        && manifest.input() != null
        && manifest.input().shares().equals(arrangedAs);
  }

  private void replace(InputSource<T> other, @Nullable List<String> shares) {
    stored.close();
    stored = storing(other);
    arrangedAs = shares;
  }

  private StoredInput<T> storing(InputSource<T> rows) {
    return new StoredInput<>(rows, sharing != InputPlan.Sharing.WHERE_THEY_LIE, stages);
  }
}
