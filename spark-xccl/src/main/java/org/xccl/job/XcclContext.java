package org.xccl.job;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.xccl.XcclException;
import org.xccl.common.Preconditions;
import org.xccl.job.rank.RankContext;

/** What a rank's function can ask of its job. */
public final class XcclContext {
  private final RankContext<?> rank;

  private XcclContext(RankContext<?> rank) {
    this.rank = rank;
  }

  /** The context of the rank that runs on this thread. */
  public static XcclContext get() {
    RankContext<?> rank = RankContext.current();
    if (rank == null) {
      throw new XcclException(
          "XcclContext.get() works only inside a rank's function, on its own thread.");
    }
    return new XcclContext(rank);
  }

  /** How many attempts at this job came before this one. */
  public int attempt() {
    return rank.attempt();
  }

  /**
   * How many cores this rank may keep busy: those of its task, and its share of any that no task
   * can get because the executor's GPUs limit its slots.
   */
  public int cores() {
    return rank.cores();
  }

  /**
   * Saves this rank's state in the job's {@link XcclJob#checkpointDir}. It is a collective: every
   * rank calls it at the same step, and the checkpoint counts once all of them have saved. If all
   * ranks save the same bytes, a job with another rank count can restore them.
   */
  public void checkpoint(byte[] state) {
    save(state, false);
  }

  /**
   * Like {@link #checkpoint}, for a state that means something only while each rank has the same
   * rows, such as a position in them. Only a job with the same rank count can restore it.
   */
  public void checkpointWithRows(byte[] state) {
    save(state, true);
  }

  private void save(byte[] state, boolean dependsOnRows) {
    Preconditions.notNull(state, "state");
    if (rank.files() == null) {
      throw new XcclException(
          "This job has nowhere to save a checkpoint. Give it a checkpointDir.");
    }
    rank.files().save(state, dependsOnRows);
  }

  /**
   * This rank's state in the latest complete checkpoint, from any attempt or job that used the same
   * folder. Every rank gets the same checkpoint. It is empty if there is none.
   */
  public Optional<byte[]> restore() {
    return rank.files() == null ? Optional.empty() : rank.files().restore();
  }

  /**
   * Sends figures to the job's {@link XcclJob#onProgress} listener. It waits only if the listener
   * is far behind.
   */
  public void report(long step, Map<String, ? extends Number> metrics) {
    Map<String, Double> copy = new LinkedHashMap<>();
    Preconditions.notNull(metrics, "metrics")
        .forEach((key, value) ->
            copy.put(key, Preconditions.notNull(value, "The metric " + key).doubleValue()));
    rank.driver()
        .report(
            new Progress(
                rank.comm().rank(), rank.attempt(), step, Collections.unmodifiableMap(copy)));
  }
}
