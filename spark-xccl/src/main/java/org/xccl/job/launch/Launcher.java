package org.xccl.job.launch;

import java.util.Map;
import java.util.OptionalInt;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import org.xccl.job.rank.LaunchedTask;

/**
 * On the driver: a way to get slots for all of an attempt's ranks at once, and to let them meet.
 */
interface Launcher {
  /**
   * Submits a stage. It is called again if that stage is withdrawn.
   *
   * @param task makes the tasks' work from the most ranks that there may be
   */
  Launch submit(IntFunction<LaunchedTask> task);

  /** One submitted stage. Closing it ends its tasks. */
  interface Launch extends AutoCloseable {
    RankStage stage();

    /**
     * Waits until the ranks have their slots, and returns how many there are. It is empty if the
     * stage is to be withdrawn and another submitted, and it throws at the start deadline.
     *
     * @param heardFromTask whether any task has sent an event
     */
    OptionalInt awaitSlots(BooleanSupplier heardFromTask) throws InterruptedException;

    /** How many ranks the job would have had on an idle cluster of full size. */
    int wantedRanks();

    /** Whether the task with this id counts as a rank, so that its failure is the attempt's. */
    boolean isRank(long task);

    /** Whether a rank's task has failed, although Spark goes on with the stage. */
    boolean hasLostTask();

    /** Where each rank's task was sent, by its index, as "executor 1, host-a". */
    Map<Integer, String> places();

    @Override
    void close();
  }
}
