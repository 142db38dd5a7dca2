package org.xccl.job.launch;

import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.placement.ExecutorWait;
import org.xccl.job.placement.PlaceholderJob;
import org.xccl.job.placement.RankResources;
import org.xccl.job.placement.Slots;
import org.xccl.job.placement.StartDeadline;
import org.xccl.job.rank.LaunchedTask;
import org.xccl.job.rank.TaskSlot;
import org.xccl.job.shim.BarrierTimers;
import org.xccl.job.shim.ClusterState;
import org.xccl.job.shim.FastAllGather;
import org.xccl.job.shim.ScalaBridge;
import org.xccl.job.shim.Scheduler;
import org.xccl.job.shim.Tasks;
import scala.Tuple2;

/**
 * Starts the ranks as one barrier stage. They meet through {@link BarrierTaskContext}.
 *
 * <p>A barrier stage has a fixed size. Without a fixed rank count it is submitted for the slots
 * that are free or soon should be, and is withdrawn for a smaller one if they do not come.
 */
final class BarrierLauncher implements Launcher {
  private final SlotRequest request;
  private final SparkContext context;
  private final Slots slots;
  private final int least;

  /** The size of the next stage, once one has been withdrawn. */
  private OptionalInt reduced = OptionalInt.empty();

  BarrierLauncher(SlotRequest request) {
    this.request = request;
    context = request.context();
    slots = request.slots();
    least = request.count().least();
  }

  @Override
  public Launch submit(IntFunction<LaunchedTask> task) {
    ExecutorWait.awaitRoom(request.placement(), request.count(), request.deadline());
    BarrierTimers.makeDaemons(context);
    boolean sparkLimitsEach = slots.fitsRanksEach(ClusterState.of(context));
    if (!sparkLimitsEach) {
      awaitFreeSlots();
    }
    ClusterState state = ClusterState.of(context);
    int ranks =
        request.count().isFixed()
            ? least
            : reduced.orElseGet(
                () -> sparkLimitsEach ? firstSize(state) : Math.max(least, slots.free(state)));
    Map<String, RankResources> resources =
        state.executors().stream()
            .collect(Collectors.toMap(ClusterState.Executor::id, request.placement()::resourcesIn));
    LaunchedTask work = task.apply(ranks);
    RankStage stage =
        new RankStage(
            request.name(),
            request.placement(),
            ranks,
            ScalaBridge.stage(context, ranks, true, () -> run(work, ranks, resources)));
    return new Barrier(stage, ranks, request.count().isFixed() ? ranks : slots.total(state));
  }

  /** Spark would start the stage in any free slots, even if too many lay in one executor. */
  private void awaitFreeSlots() {
    StartDeadline patience = new StartDeadline(request.turnoverWait());
    PlaceholderJob.awaitSlots(
        context,
        () -> {
          ClusterState state = ClusterState.of(context);
          int free = slots.freeWithout(state, PlaceholderJob::isPlaceholder);
          patience.advance(free < least);
          if (free < least) {
            request.advanceClock(state, -1);
            request.checkDeadline(state, -1);
            return false;
          }
          return request.count().isFixed()
              || patience.hasPassed()
              || free >= slots.freeWithout(state, Slots::isTurningOver);
        });
  }

  /** Counts on the slots that come free soonest, and on more only if those are too few. */
  private int firstSize(ClusterState state) {
    return Stream.<Predicate<ClusterState.Task>>of(
            Slots::isTurningOver, task -> Slots.isTurningOver(task) || task.isOurs(), task -> true)
        .map(ends -> slots.freeWithout(state, ends))
        .filter(ranks -> ranks >= least)
        .findFirst()
        .orElse(least);
  }

  private static Tuple2<Integer, byte[]> run(
      LaunchedTask task, int ranks, Map<String, RankResources> resources) throws Exception {
    BarrierTaskContext barrier = BarrierTaskContext.get();
    // An executor that registered while the stage waited is not listed.
    RankResources own =
        resources.getOrDefault(
            SparkEnv.get().executorId(), new RankResources(Tasks.cores(barrier), List.of()));
    return task.run(
        new TaskSlot(barrier.partitionId(), ranks, own),
        (message, limit) -> FastAllGather.call(barrier, message, limit));
  }

  private final class Barrier implements Launch {
    private final RankStage stage;
    private final int ranks;
    private final int wanted;
    private final long submittedAt = System.currentTimeMillis();

    Barrier(RankStage stage, int ranks, int wanted) {
      this.stage = stage;
      this.ranks = ranks;
      this.wanted = wanted;
    }

    @Override
    public OptionalInt awaitSlots(BooleanSupplier heardFromTask) throws InterruptedException {
      StartDeadline patience = new StartDeadline(request.turnoverWait());
      while (!Uninterruptibles.until(
          () -> stage.isDone() || heardFromTask.getAsBoolean(), SlotRequest.POLL_TIME)) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        ClusterState state = ClusterState.of(context);
        if (state.tasks().anyMatch(task -> task.job() == stage.jobId())) {
          break;
        }
        int free = slots.free(state);
        patience.advance(!couldStartSmaller(state, free));
        if (patience.hasPassed()) {
          reduced = OptionalInt.of(Math.max(least, Math.min(free, ranks - 1)));
          return OptionalInt.empty();
        }
        request.advanceClock(state, stage.jobId());
        request.checkDeadline(state, stage.jobId());
      }
      return OptionalInt.of(ranks);
    }

    private boolean couldStartSmaller(ClusterState state, int free) {
      if (ranks == least) {
        return false;
      } else if (free >= ranks) {
        // The count can be too high, as when other tasks hold fractions of several GPUs.
        return Scheduler.isQueued(context, stage.jobId());
      }
      return free >= least || state.tasks().anyMatch(this::hasOvertaken);
    }

    /** Whether a task took a slot that this stage was offered, but could not use alone. */
    private boolean hasOvertaken(ClusterState.Task task) {
      return !task.isOurs()
          && task.launchTime() > submittedAt
          && (task.job() > stage.jobId() || !Scheduler.isFifo(context));
    }

    @Override
    public RankStage stage() {
      return stage;
    }

    @Override
    public int wantedRanks() {
      return wanted;
    }

    @Override
    public boolean isRank(long task) {
      return true;
    }

    @Override
    public boolean hasLostTask() {
      return false;
    }

    @Override
    public Map<Integer, String> places() {
      var info =
          JavaSparkContext.fromSparkContext(context).statusTracker().getJobInfo(stage.jobId());
      return info == null ? Map.of() : Scheduler.placesOf(context, info.stageIds()[0]);
    }

    @Override
    public void close() {
      stage.cancel();
    }
  }
}
