package org.xccl.job;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.util.LongAccumulator;
import org.xccl.CallListener;

/**
 * The figures of a job's ranks. As named accumulators, they appear by task on the stage's page in
 * the Spark UI.
 */
record Meters(
    LongAccumulator rank,
    LongAccumulator bytes,
    LongAccumulator millisInCalls,
    LongAccumulator millisWaiting,
    boolean traces)
    implements Serializable {
  static Meters register(SparkContext context, boolean traces) {
    return new Meters(
        context.longAccumulator("xccl rank"),
        context.longAccumulator("xccl bytes moved"),
        context.longAccumulator("xccl ms in collectives"),
        context.longAccumulator("xccl ms waiting"),
        traces);
  }

  Reader newReader(DriverLine driver) {
    return new Reader(this, driver);
  }

  /** In a task: hears each call, and passes the figures on. */
  static final class Reader implements CallListener {
    /** Perfetto cannot show many more, and a fast loop would flood the driver. */
    private static final int MOST_SPANS = 100_000;

    private static final int SPANS_IN_A_MESSAGE = 1000;

    private final Meters meters;
    private final DriverLine driver;
    private final List<Event.Span> spans = new ArrayList<>();
    private int rank;
    private long calls;
    private long origin;
    private long bytes;
    private long nanos;
    private long waitingNanos;

    private Reader(Meters meters, DriverLine driver) {
      this.meters = meters;
      this.driver = driver;
    }

    void seat(int ownRank) {
      rank = ownRank;
      meters.rank.add(ownRank);
    }

    @Override
    public void called(String method, long size, long start, long took, long waited) {
      if (calls++ == 0) {
        origin = start + took; // all ranks leave the start together, which aligns their clocks
        return;
      }
      bytes += size;
      nanos += took;
      waitingNanos += waited;
      if (meters.traces && calls <= MOST_SPANS) {
        spans.add(new Event.Span(method, size, start - origin, took, waited));
        if (spans.size() == SPANS_IN_A_MESSAGE) {
          sendSpans();
        }
      }
    }

    void flush() {
      meters.bytes.add(bytes);
      meters.millisInCalls.add(nanos / 1_000_000);
      meters.millisWaiting.add(waitingNanos / 1_000_000);
      sendSpans();
    }

    private void sendSpans() {
      if (!spans.isEmpty()) {
        driver.deliver(new Event.Traced(rank, List.copyOf(spans)));
        spans.clear();
      }
    }
  }
}
