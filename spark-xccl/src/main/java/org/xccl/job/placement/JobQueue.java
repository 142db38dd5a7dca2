package org.xccl.job.placement;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.spark.SparkContext;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.shim.ClusterState;
import org.xccl.job.shim.Scheduler;

/**
 * On the driver: the order of this library's Spark jobs.
 *
 * <p>Spark reserves no slots for a barrier stage, so later jobs could starve it. Ours hold back
 * while an earlier one waits for its slots. Under dynamic allocation ranks keep their slots as they
 * come, so there only one job gathers at a time, and no two can each hold a part of what both need.
 */
public final class JobQueue {
  /**
   * After this a job stops holding back, since it may fit where the earlier one does not. Time does
   * not count while it is queued behind our own jobs and no slot is free.
   */
  private static final Duration HOLD_BACK = Duration.ofSeconds(2);

  /** In the order of their arrival. It guards the state of every turn. */
  private static final List<Turn> TURNS = new ArrayList<>();

  private JobQueue() {}

  /** For an ordinary stage, which takes slots as they come free and has no deadline. */
  public static Turn awaitStageTurn(SparkContext context) {
    Turn turn = new Turn(context, false);
    if (!Scheduler.allocatesDynamically(context)) {
      turn.holdBack(new StartDeadline(Uninterruptibles.FOREVER), 1);
    }
    turn.started();
    return turn;
  }

  /** For a stage of ranks, which must call {@link Turn#started} once it has its slots. */
  public static Turn awaitRanksTurn(SparkContext context, int leastRanks, StartDeadline deadline) {
    Turn turn = new Turn(context, true);
    turn.holdBack(deadline, leastRanks);
    return turn;
  }

  /** One Spark job's place in the queue, until it has ended. */
  public static final class Turn implements AutoCloseable {
    private final SparkContext context;
    private final boolean hasRanks;
    private boolean holdsSlots;

    private Turn(SparkContext context, boolean hasRanks) {
      this.context = context;
      this.hasRanks = hasRanks;
      synchronized (TURNS) {
        TURNS.add(this);
      }
    }

    private void holdBack(StartDeadline deadline, int leastRanks) {
      boolean gathers = Scheduler.allocatesDynamically(context);
      StartDeadline patience = new StartDeadline(HOLD_BACK);
      BooleanSupplier isOver =
          () -> {
            boolean followsRanks = anyEarlier(other -> other.hasRanks && !other.holdsSlots);
            // Ranks that gather for long would keep the slots that an earlier job needs to store.
            boolean followsStoring =
                gathers && leastRanks > 1 && anyEarlier(other -> !other.hasRanks);
            if (!followsRanks && !followsStoring) {
              return true;
            }
            ClusterState state = ClusterState.of(context);
            int free =
                new Slots(context, null, Integer.MAX_VALUE)
                    .freeWithout(state, PlaceholderJob::isPlaceholder);
            boolean isQueued = gathers || isBehindOwnJobs(state, -1);
            deadline.advance(isQueued);
            patience.advance(gathers || (isQueued && free == 0));
            return (!followsRanks && free >= leastRanks)
                || deadline.hasPassed()
                || patience.hasPassed();
          };
      try {
        PlaceholderJob.awaitSlots(context, isOver);
      } catch (RuntimeException | Error e) {
        close();
        throw e;
      }
    }

    public void started() {
      synchronized (TURNS) {
        holdsSlots = true;
      }
    }

    /**
     * Whether earlier jobs of ours hold slots, so that waiting does not use up the deadline.
     *
     * @param ownJob the id of this turn's Spark job, or -1 if it has none yet
     */
    public boolean isBehindOwnJobs(ClusterState state, int ownJob) {
      return anyEarlier(other -> other.holdsSlots)
          && state
              .tasks()
              .anyMatch(task ->
                  task.isOurs() && task.job() != ownJob && !PlaceholderJob.isPlaceholder(task));
    }

    private boolean anyEarlier(Predicate<Turn> test) {
      synchronized (TURNS) {
        return TURNS.subList(0, TURNS.indexOf(this)).stream()
            .anyMatch(other -> other.context.equals(context) && test.test(other));
      }
    }

    @Override
    public void close() {
      synchronized (TURNS) {
        TURNS.remove(this);
      }
    }
  }
}
