package org.xccl.job.placement;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkContext;
import org.xccl.common.Uninterruptibles;

/**
 * On the driver: the order of this library's Spark jobs. Spark reserves no slots for a barrier
 * stage, so a stream of smaller jobs could starve it. Ours therefore hold back for a moment while
 * an earlier barrier stage of ours waits for slots.
 */
public final class JobQueue {
  /** After this a job is submitted anyway, since it may fit in slots that are free. */
  private static final Duration HOLD_BACK = Duration.ofSeconds(2);

  /**
   * Parallel fits store their input while an earlier one waits for slots. Up to this many such
   * later stages pause its start deadline.
   */
  private static final int MAX_OVERTAKERS = 32;

  /** In the order of their arrival. It guards the state of every turn. */
  private static final List<Turn> TURNS = new ArrayList<>();

  private JobQueue() {}

  /** For an ordinary stage, which takes slots as they come free. */
  public static Turn awaitStageTurn(SparkContext context) {
    Turn turn = enter(context, false);
    synchronized (TURNS) {
      turn.earlier().stream()
          .filter(other -> other.isWaitingBarrier() && other.overtakers.size() < MAX_OVERTAKERS)
          .forEach(other -> other.overtakers.add(turn));
      turn.holdsSlots = true;
    }
    return turn;
  }

  /** For a barrier stage, which must call {@link Turn#started} once it has its slots. */
  public static Turn awaitBarrierTurn(SparkContext context) {
    return enter(context, true);
  }

  private static Turn enter(SparkContext context, boolean barrier) {
    Turn turn = new Turn(context, barrier);
    synchronized (TURNS) {
      TURNS.add(turn);
    }
    Uninterruptibles.until(
        () -> {
          synchronized (TURNS) {
            return turn.earlier().stream().noneMatch(Turn::isWaitingBarrier)
                || Thread.currentThread().isInterrupted();
          }
        },
        HOLD_BACK);
    return turn;
  }

  /** One Spark job's place in the queue, until it has ended. */
  public static final class Turn implements AutoCloseable {
    private final SparkContext context;
    private final boolean barrier;
    private final List<Turn> overtakers = new ArrayList<>();
    private boolean holdsSlots;

    private Turn(SparkContext context, boolean barrier) {
      this.context = context;
      this.barrier = barrier;
    }

    public void started() {
      synchronized (TURNS) {
        holdsSlots = true;
      }
    }

    /**
     * Whether the wait for slots is behind our own jobs, and so does not count towards the start
     * deadline. Only a bounded number of jobs can pause that deadline.
     */
    public boolean isBehindOwnJobs() {
      synchronized (TURNS) {
        return earlier().stream().anyMatch(other -> other.holdsSlots)
            || overtakers.stream().anyMatch(other -> other.holdsSlots);
      }
    }

    private boolean isWaitingBarrier() {
      return barrier && !holdsSlots;
    }

    private List<Turn> earlier() {
      return TURNS.subList(0, TURNS.indexOf(this)).stream()
          .filter(other -> other.context.equals(context))
          .toList();
    }

    @Override
    public void close() {
      synchronized (TURNS) {
        holdsSlots = false;
        TURNS.remove(this);
      }
    }
  }
}
