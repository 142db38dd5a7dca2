package org.xccl.job.launch;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.job.XcclJobException;
import org.xccl.job.checkpoint.CheckpointSelector;
import org.xccl.job.checkpoint.RestorePoint;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.config.JobConfig;
import org.xccl.job.input.InputPlan;
import org.xccl.job.input.InputSource;
import org.xccl.job.input.StageRunner;
import org.xccl.job.metrics.RankMetrics;
import org.xccl.job.placement.ExecutorWait;
import org.xccl.job.placement.Placement;
import org.xccl.job.placement.RankCount;
import org.xccl.job.placement.StartDeadline;
import org.xccl.job.rank.JoinSpec;
import org.xccl.job.rank.RankBody;
import org.xccl.job.rank.RankResults;
import org.xccl.job.rank.RankTask;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.MissingInternalException;

/** On the driver: takes one run of a job to its results, with as many attempts as it may have. */
final class JobAttempts<T> {
  private static final Logger LOG = LoggerFactory.getLogger(JobAttempts.class);
  private static final int OWN_ATTEMPTS = 3;
  private static final int FALSE_STARTS = 3;

  /** A warning is logged when the largest share reaches this multiple of the mean. */
  private static final double UNEVEN_RATIO = 1.5;

  /** Smaller shares get no warning. */
  private static final long UNEVEN_ROWS = 100;

  /** What a job's function is like, which decides how it is run. */
  enum Work {
    /** May have side effects, and keeps its rank count for another attempt. */
    USERS,
    /** Safe to repeat on any number of ranks. */
    RESUMABLE,
    /** The same, and reads each row once. It has no checkpoints. */
    ONE_PASS
  }

  private final String name;
  private final SparkContext context;
  private final JobConfig config;
  private final Work work;
  private final InputPlan.Sharing sharing;
  private final @Nullable CheckpointSelector checkpoints;
  private Optional<Integer> ranks;
  private @Nullable RestorePoint restorePoint;

  /** What a resumable function last sent to its savepoint. */
  private byte @Nullable [] savedState;

  private int attempt;
  private int falseStarts;
  private @Nullable AttemptFailedException firstLoss;
  private boolean warnedOfShares;

  JobAttempts(String name, SparkContext context, JobConfig config, Work work) {
    if (TaskContext.get() != null) {
      throw new XcclJobException("A job must be started on the driver, not inside a task.", null);
    }
    this.name = name;
    this.context = context;
    this.config = config;
    this.work = work;
    this.ranks = config.get(ConfigEntry.RANKS);
    if (config.has(JobConfig.Option.EVEN_SHARES)) {
      sharing = InputPlan.Sharing.EVEN;
    } else {
      sharing =
          work == Work.ONE_PASS
              ? InputPlan.Sharing.WHERE_THEY_LIE
              : InputPlan.Sharing.WHOLE_PARTITIONS;
    }
    String folder = work == Work.ONE_PASS ? null : config.checkpointDir();
    checkpoints =
        folder == null
            ? null
            : new CheckpointSelector(
                folder, config.hadoop(context), config.has(JobConfig.Option.WARM_START));
  }

  /**
   * Returns each rank's bytes, in rank order.
   *
   * @param body makes each attempt's body from the most ranks that it may have
   * @param onResultPart gets what the ranks send of their result before they end
   */
  List<byte[]> run(
      Supplier<InputSource<T>> source,
      IntFunction<RankBody<T>> body,
      Consumer<byte[]> onResultPart) {
    try (JobInput<T> input =
        new JobInput<>(resolve(source), sharing, new StageRunner(context, name))) {
      while (true) {
        try {
          return attempt(input, body, onResultPart);
        } catch (AttemptFailedException e) {
          recover(e, input);
        }
      }
    } catch (RuntimeException | LinkageError e) {
      Optional<MissingInternalException> missing = MissingInternalException.behind(e);
      if (missing.isPresent()) {
        throw new XcclJobException(String.valueOf(missing.get().getMessage()), missing.get());
      } else if (e instanceof AttemptFailedException failure) {
        throw givingUp(failure);
      }
      throw e;
    }
  }

  private InputSource<T> resolve(Supplier<InputSource<T>> source) {
    InputSource<T> rows = source.get();
    return config.has(JobConfig.Option.DISTINCT_ROWS) ? rows.withoutCopies() : rows;
  }

  private List<byte[]> attempt(
      JobInput<T> input, IntFunction<RankBody<T>> body, Consumer<byte[]> onResultPart) {
    RestorePoint point = checkpoints == null ? null : checkpoints.choose();
    restorePoint = point;
    Optional<Integer> fixed = point == null ? ranks : CheckpointSelector.ranksFor(point, ranks);
    StartDeadline deadline = new StartDeadline(config.startTimeout());
    Placement placement =
        ExecutorWait.place(context, config, RankCount.of(fixed, config), deadline);
    InputPlan<T> plan = plan(input);
    deadline.advance(true); // storing has no deadline
    if (checkpoints != null) {
      checkpoints.checkRowCounts(requireNonNull(point), plan.partitions());
    }
    // One pass over stored rows takes less time than waiting for more executors would.
    RankCount count =
        RankCount.of(fixed.or(input::arrangedRanks), config)
            .forPartitions(input.partitions(), sharing != InputPlan.Sharing.WHERE_THEY_LIE);
    RankMetrics metrics =
        RankMetrics.register(context, config.get(ConfigEntry.TIMELINE).isPresent());
    JoinSpec join = JoinSpec.of(context, placement, config);
    byte[] saved = savedState;
    Consumer<byte[]> onPosted = work == Work.RESUMABLE ? state -> savedState = state : onResultPart;
    Attempt running = new Attempt(name, placement, config, onPosted, this::warnIfUneven);
    try {
      return running.run(
          count,
          plan.rowsByExecutor(),
          deadline,
          (endpoint, mostRanks) ->
              new RankTask<>(
                  join,
                  plan,
                  point,
                  saved,
                  body.apply(mostRanks),
                  attempt,
                  metrics,
                  endpoint,
                  RankResults.limit(context.getConf())));
    } catch (AttemptFailedException e) {
      if (work == Work.USERS && e.retry() == Retry.COUNTED) {
        ranks = Optional.of(running.ranks());
      }
      throw e;
    }
  }

  private InputPlan<T> plan(JobInput<T> input) {
    try {
      return input.plan(restorePoint);
    } catch (AttemptFailedException e) {
      throw e;
    } catch (Exception e) { // Scala throws checked exceptions without declaring them
      throw StageRunner.failure(e, null);
    }
  }

  /** Prepares for another attempt, or throws if there is to be none. */
  private void recover(AttemptFailedException failure, JobInput<T> input) {
    int maxAttempts =
        config.get(ConfigEntry.MAX_ATTEMPTS).orElse(work == Work.USERS ? 1 : OWN_ATTEMPTS);
    String message = String.valueOf(failure.getMessage());
    switch (failure.retry()) {
      case NEVER -> throw failure;
      case FROM_EARLIER_CHECKPOINT ->
          requireNonNull(checkpoints).skip(requireNonNull(restorePoint).name(), message);
      case AS_WARM_START ->
          requireNonNull(checkpoints).requireWarmStart(requireNonNull(restorePoint));
      case WITH_SAVED_SHARES -> {
        String damage = input.arrangeFor(requireNonNull(restorePoint));
        if (!damage.isEmpty()) {
          requireNonNull(checkpoints).skip(restorePoint.name(), damage);
        }
      }
      case FREE -> {
        if (falseStarts++ == FALSE_STARTS) {
          throw failure;
        }
        input.stopUsingCache();
      }
      case COUNTED -> {
        if (++attempt >= maxAttempts) {
          throw failure;
        }
        firstLoss = firstLoss == null ? failure : firstLoss;
        if (work != Work.ONE_PASS) {
          input.discard();
        }
      }
    }
    LOG.warn("xccl {} will run again: {}", name, message);
  }

  private XcclJobException givingUp(AttemptFailedException failure) {
    String earlier =
        firstLoss == null ? "" : " The first attempt had failed with: " + firstLoss.getMessage();
    return new XcclJobException(failure.getMessage() + earlier, failure.getCause());
  }

  private void warnIfUneven(List<Long> shareSizes) {
    var sizes = shareSizes.stream().mapToLong(size -> size).summaryStatistics();
    if (!warnedOfShares
        && sharing == InputPlan.Sharing.WHOLE_PARTITIONS
        && sizes.getMax() >= Math.max(UNEVEN_ROWS, UNEVEN_RATIO * sizes.getAverage())) {
      warnedOfShares = true;
      LOG.warn(
          "xccl {}: the ranks' shares are uneven, from {} to {} rows, so some will wait for others."
              + " Call evenShares() if partitions may be cut, or repartition the input.",
          name,
          sizes.getMin(),
          sizes.getMax());
    }
  }
}
