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
  private final Deal deal;
  private @Nullable Checkpoints checkpoints;

  XcclContext(
      Communicator comm,
      int attempt,
      DriverLine driver,
      @Nullable Checkpoints checkpoints,
      Deal deal) {
    this.comm = comm;
    this.attempt = attempt;
    this.driver = driver;
    this.checkpoints = checkpoints;
    this.deal = deal;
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
   * rank calls it at the same step, and the checkpoint counts once all of them have saved.
   */
  public void checkpoint(byte[] state) {
    Checks.notNull(state, "state");
    if (checkpoints == null) {
      throw new XcclException(
          "This job has nowhere to save a checkpoint. Give it a checkpointDir.");
    }
    checkpoints = checkpoints.save(comm, state, deal.pieceIds());
  }

  /**
   * This rank's state in the latest complete checkpoint, from any attempt or job that used the same
   * folder. Every rank gets the same checkpoint. It is empty if there is none.
   */
  public Optional<byte[]> restore() {
    return checkpoints == null ? Optional.empty() : checkpoints.load(comm.rank());
  }

  /** Sends figures to the job's {@link XcclJob#onProgress} listener, without waiting. */
  public void report(long step, Map<String, ? extends Number> metrics) {
    Map<String, Double> copy = new LinkedHashMap<>();
    Checks.notNull(metrics, "metrics")
        .forEach(
            (key, value) ->
                copy.put(key, Checks.notNull(value, "The metric " + key).doubleValue()));
    driver.deliver(
        new Event.Reported(
            new Progress(comm.rank(), attempt, step, Collections.unmodifiableMap(copy))));
  }
}
