package org.xccl.ml.fit;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.xccl.job.XcclContext;

/** Reports a fit's iterations from rank 0 to the driver, and collects warnings for its log. */
public final class FitProgress {
  /** The name of the metric that each report carries. */
  static final String LOSS = "loss";

  private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final boolean isRoot;
  private final boolean reportsAll;
  private final List<String> warnings = new ArrayList<>();
  private long reportedAt = System.nanoTime() - INTERVAL_NANOS;

  /** With {@code reportsAll} it reports every iteration, and otherwise at most one a second. */
  FitProgress(boolean isRoot, boolean reportsAll) {
    this.isRoot = isRoot;
    this.reportsAll = reportsAll;
  }

  /** Records a reason to doubt the model. The driver logs rank 0's warnings when the fit ends. */
  public void warn(String warning) {
    warnings.add(warning);
  }

  List<String> warnings() {
    return List.copyOf(warnings);
  }

  void reportIfDue(int iteration, double loss) {
    if (!isRoot) {
      return;
    }
    long now = System.nanoTime();
    if (reportsAll || now - reportedAt >= INTERVAL_NANOS) {
      XcclContext.get().report(iteration, Map.of(LOSS, loss));
      reportedAt = now;
    }
  }
}
