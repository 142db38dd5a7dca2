package org.xccl.job.launch;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.spark.SparkContext;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.event.RollMessage;
import org.xccl.job.placement.ClusterGrowth;
import org.xccl.job.placement.RankCount;
import org.xccl.job.placement.Slots;
import org.xccl.job.placement.StartDeadline;
import org.xccl.job.rank.LaunchedTask;
import org.xccl.job.rank.RollCallTask;
import org.xccl.job.shim.ClusterState;
import org.xccl.job.shim.DriverEndpoint;
import org.xccl.job.shim.ScalaBridge;
import org.xccl.job.shim.Scheduler;

/**
 * Starts the ranks in an ordinary stage, for dynamic allocation, under which Spark refuses a
 * barrier stage. Its pending tasks make Spark ask for executors. Each task that starts reports to a
 * {@link Roll} and keeps its slot, until the driver closes the roll and makes ranks of those
 * present.
 */
record RollCallLauncher(SlotRequest request) implements Launcher {
  /** The longest wait for more ranks than the job needs at least. */
  private static final Duration LONGEST_GATHERING = Duration.ofSeconds(60);

  private static final Duration CANCEL_TIME = Duration.ofMillis(200);

  @Override
  public Launch submit(IntFunction<LaunchedTask> task) {
    ClusterState state = ClusterState.of(request.context());
    int aim = aim(state);
    // With a task in every free slot, the ranks can be picked beside their rows. Locality hints
    // could
    // make Spark wait for a slot that another job has just taken.
    int everywhere = request.rowsByExecutor().isEmpty() ? 0 : request.slots().freeTasks(state);
    return new Gathering(request, aim, Math.max(everywhere, tasksFor(aim, state)), task.apply(aim));
  }

  private int aim(ClusterState state) {
    RankCount count = request.count();
    int present = request.slots().total(state);
    int room;
    if (!count.awaitsGrowth()) {
      room = present;
    } else if (ClusterGrowth.stoppedLately(
        request.context(), request.slots().executors(state).size())) {
      // Every task has to run before the stage ends, and these few keep up the demand for
      // executors.
      room = Math.min(2 * present, request.placement().ranksAtFullSize(state));
    } else {
      room = request.placement().ranksAtFullSize(state);
    }
    int wanted = count.partitions() > 0 ? Math.min(count.partitions(), room) : room;
    return count.isFixed() ? count.least() : Math.max(count.least(), wanted);
  }

  /** Enough for Spark to ask for the executors that so many ranks need. */
  private int tasksFor(int ranks, ClusterState state) {
    int tasksEach = request.placement().tasksPerExecutor(state);
    int ranksEach = request.placement().ranksPerExecutor(state);
    double tasks =
        ranksEach < tasksEach ? Math.ceil((double) ranks / ranksEach) * tasksEach : ranks;
    double ratio =
        request.context().conf().getDouble("spark.dynamicAllocation.executorAllocationRatio", 1);
    return (int) Math.ceil(tasks / ratio);
  }

  private static final class Gathering implements Launch {
    private final SlotRequest request;
    private final SparkContext context;
    private final int aim;
    private final Roll roll = new Roll();
    private final DriverEndpoint endpoint;
    private final RankStage stage;
    private final ClusterGrowth growth;

    /** Runs while the job has enough ranks to start. */
    private final StartDeadline turnover;

    private boolean foundTooFewSlots;

    /** By task id, whether each rank's task has failed. Empty until the roll is closed. */
    private final Map<Long, BooleanSupplier> failures = new HashMap<>();

    private final Map<Integer, String> places = new TreeMap<>();

    Gathering(SlotRequest request, int aim, int tasks, LaunchedTask work) {
      this.request = request;
      this.aim = aim;
      context = request.context();
      growth = new ClusterGrowth(context, request.placement().maxExecutors(), request.deadline());
      turnover = new StartDeadline(request.turnoverWait());
      endpoint = new DriverEndpoint(context, roll::receive);
      RollCallTask task = new RollCallTask(endpoint.name(), work);
      try {
        stage =
            new RankStage(
                request.name(),
                request.placement(),
                aim,
                ScalaBridge.stage(context, tasks, false, task::run));
      } catch (RuntimeException | Error e) {
        endpoint.close();
        throw e;
      }
    }

    @Override
    public OptionalInt awaitSlots(BooleanSupplier heardFromTask) throws InterruptedException {
      List<RollMessage.Present> present = List.of();
      while (!stage.isDone()) {
        present = roll.awaitMoreThan(present.size(), SlotRequest.POLL_TIME);
        ClusterState state = ClusterState.of(context);
        Set<Long> running =
            state
                .tasks()
                .filter(task -> task.job() == stage.jobId())
                .map(ClusterState.Task::id)
                .collect(Collectors.toSet());
        if (!present.stream().allMatch(task -> running.contains(task.task()))) {
          // Its executor is lost or leaving. Spark would not replace a task that is still running.
          request.advanceClock(state, stage.jobId());
          request.checkDeadline(state, stage.jobId());
          // A cancel ends the tasks too, and may do so a moment before it ends the job.
          return Uninterruptibles.until(stage::isDone, CANCEL_TIME)
              ? OptionalInt.of(aim)
              : OptionalInt.empty();
        }
        List<String> silent = silentTasks(state, present);
        int ranks = Math.min(aim, RankSelection.count(present, request.slots().ranksEach()));
        if (isComplete(ranks, silent.isEmpty(), state)) {
          start(RankSelection.of(present, ranks, request, state));
          return OptionalInt.of(ranks);
        }
        request.advanceClock(state, stage.jobId());
        if (request.deadline().hasPassed()
            && ranks + silent.size() >= request.count().least()
            && !silent.isEmpty()) {
          throw FailureClassifier.missedRendezvous(silent, request.deadline());
        }
        request.checkDeadline(state, stage.jobId());
      }
      return OptionalInt.of(aim);
    }

    /** Names the stage's tasks that Spark has launched, but that have not reported. */
    private List<String> silentTasks(ClusterState state, List<RollMessage.Present> present) {
      Set<Integer> reported =
          present.stream().map(RollMessage.Present::partition).collect(Collectors.toSet());
      return state.executors().stream()
          .flatMap(executor ->
              executor.tasks().stream()
                  .filter(task -> task.job() == stage.jobId() && !reported.contains(task.index()))
                  .map(task ->
                      "task %d (executor %s, %s)"
                          .formatted(task.index(), executor.id(), executor.host())))
          .toList();
    }

    /** Whether to start with so many ranks. */
    private boolean isComplete(int ranks, boolean allHaveReported, ClusterState state) {
      Slots slots = request.slots();
      int least = request.count().least();
      int executors = slots.executors(state).size();
      Predicate<ClusterState.Task> isOwn = task -> task.job() == stage.jobId();
      growth.observe(executors);
      turnover.advance(ranks < least);
      foundTooFewSlots |= slots.freeWithout(state, isOwn) < least;
      if (ranks < least) {
        return false;
      } else if (ranks == aim) {
        return allHaveReported || turnover.hasPassed();
      } else if (request.deadline().hasCounted(request.deadline().fit(LONGEST_GATHERING, 2))) {
        return turnover.hasPassed();
      } else if (slots.freeWithout(state, isOwn) > ranks && !growth.isQuiet()) {
        return false; // an executor registers some time before it takes tasks
      }
      // After a wait for the first slots, the tasks that held those may all be about to end.
      boolean moreMayComeFree =
          slots.freeWithout(state, isOwn.or(task -> foundTooFewSlots || Slots.isTurningOver(task)))
              > ranks;
      return allHaveReported
          && (turnover.hasPassed() || !moreMayComeFree)
          && (!request.count().awaitsGrowth() || growth.hasStopped(executors));
    }

    private void start(RankSelection selection) {
      selection
          .ranks()
          .forEach((task, slot) -> {
            failures.put(task.task(), Scheduler.failureOf(context, task.task()));
            places.put(slot.index(), "executor " + task.executor() + ", " + task.host());
          });
      roll.close(selection);
    }

    @Override
    public RankStage stage() {
      return stage;
    }

    @Override
    public int wantedRanks() {
      return aim;
    }

    @Override
    public boolean isRank(long task) {
      return failures.isEmpty() || failures.containsKey(task);
    }

    @Override
    public boolean hasLostTask() {
      return failures.values().stream().anyMatch(BooleanSupplier::getAsBoolean);
    }

    @Override
    public Map<Integer, String> places() {
      return places;
    }

    @Override
    public void close() {
      stage.cancel();
      roll.end();
      endpoint.close();
    }
  }
}
