package org.xccl.job.metrics;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.util.LongAccumulator;
import org.xccl.CallListener;
import org.xccl.job.event.DriverClient;
import org.xccl.job.event.TaskEvent;

/**
 * The figures of a job's ranks. As named accumulators, they appear by task on the stage's page in
 * the Spark UI.
 */
public record RankMetrics(
    LongAccumulator rank,
    LongAccumulator bytes,
    LongAccumulator millisInCalls,
    LongAccumulator millisWaiting,
    boolean traces)
    implements Serializable {
  public static RankMetrics register(SparkContext context, boolean traces) {
    return new RankMetrics(
        context.longAccumulator("xccl rank"),
        context.longAccumulator("xccl bytes moved"),
        context.longAccumulator("xccl ms in collectives"),
        context.longAccumulator("xccl ms waiting"),
        traces);
  }

  public Recorder newRecorder(DriverClient driver) {
    return new Recorder(this, driver);
  }

  /** In a task: adds up each call's figures, and sends them to the driver. */
  public static final class Recorder implements CallListener {
    /** Perfetto cannot show many more, and a fast loop would flood the driver. */
    private static final int MOST_SPANS = 100_000;

    private static final int SPANS_IN_A_MESSAGE = 1000;

    private final RankMetrics metrics;
    private final DriverClient driver;
    private final List<TaskEvent.Span> spans = new ArrayList<>();
    private int rank;
    private long calls;
    private long origin;
    private long bytes;
    private long nanos;
    private long waitingNanos;

    private Recorder(RankMetrics metrics, DriverClient driver) {
      this.metrics = metrics;
      this.driver = driver;
    }

    public void taskInfo(int ownRank) {
      rank = ownRank;
      metrics.rank.add(ownRank);
    }

    @Override
    public void called(String method, long size, long start, long took, long waited) {
      if (calls++ == 0) {
        // The first call is the lease's opening barrier. Ranks leave it together, so it aligns
        // their clocks.
        origin = start + took;
        return;
      }
      bytes += size;
      nanos += took;
      waitingNanos += waited;
      if (metrics.traces && calls <= MOST_SPANS) {
        spans.add(new TaskEvent.Span(method, size, start - origin, took, waited));
        if (spans.size() == SPANS_IN_A_MESSAGE) {
          sendSpans();
        }
      }
    }

    public void flush() {
      metrics.bytes.add(bytes);
      metrics.millisInCalls.add(nanos / 1_000_000);
      metrics.millisWaiting.add(waitingNanos / 1_000_000);
      sendSpans();
    }

    private void sendSpans() {
      if (!spans.isEmpty()) {
        driver.deliver(new TaskEvent.Traced(rank, List.copyOf(spans)));
        spans.clear();
      }
    }
  }
}
