package org.xccl.job;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.XcclException;

/** What a rank's function can ask of its job. */
public final class XcclContext {
  private static final ThreadLocal<@Nullable XcclContext> CURRENT = new ThreadLocal<>();

  private final Communicator comm;
  private final int attempt;
  private final DriverLine driver;
  private final @Nullable RankCheckpoints checkpoints;

  XcclContext(
      Communicator comm, int attempt, DriverLine driver, @Nullable RankCheckpoints checkpoints) {
    this.comm = comm;
    this.attempt = attempt;
    this.driver = driver;
    this.checkpoints = checkpoints;
  }

  static <T> byte[] during(XcclContext context, Rank<T> rank, Rank.Body<T> body) throws Exception {
    CURRENT.set(context);
    try {
      return body.run(rank);
    } finally {
      CURRENT.remove();
    }
  }

  /** The context of the rank that runs on this thread. */
  public static XcclContext get() {
    XcclContext context = CURRENT.get();
    if (context == null) {
      throw new XcclException(
          "XcclContext.get() works only inside a rank's function, on its own thread.");
    }
    return context;
  }

  /** How many attempts at this job came before this one. */
  public int attempt() {
    return attempt;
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
    Checks.notNull(state, "state");
    if (checkpoints == null) {
      throw new XcclException(
          "This job has nowhere to save a checkpoint. Give it a checkpointDir.");
    }
    checkpoints.save(comm, state, dependsOnRows);
  }

  /**
   * This rank's state in the latest complete checkpoint, from any attempt or job that used the same
   * folder. Every rank gets the same checkpoint. It is empty if there is none.
   */
  public Optional<byte[]> restore() {
    return checkpoints == null ? Optional.empty() : checkpoints.restore();
  }

  /**
   * Sends figures to the job's {@link XcclJob#onProgress} listener. It waits only if the listener
   * is far behind.
   */
  public void report(long step, Map<String, ? extends Number> metrics) {
    Map<String, Double> copy = new LinkedHashMap<>();
    Checks.notNull(metrics, "metrics")
        .forEach(
            (key, value) ->
                copy.put(key, Checks.notNull(value, "The metric " + key).doubleValue()));
    driver.report(new Progress(comm.rank(), attempt, step, Collections.unmodifiableMap(copy)));
  }
}
