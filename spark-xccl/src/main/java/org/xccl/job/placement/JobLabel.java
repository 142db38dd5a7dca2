package org.xccl.job.placement;

import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.xccl.job.shim.Scheduler;

/** Names our jobs in the Spark UI, after the user's own description if there is one. */
public final class JobLabel {
  private JobLabel() {}

  public static <T> T during(SparkContext context, String job, String step, Supplier<T> submit) {
    String users = context.getLocalProperty(Scheduler.JOB_DESCRIPTION);
    String ours = "xccl " + job + ": " + step;
    context.setJobDescription(users == null ? ours : users + " (" + ours + ")");
    try {
      return submit.get();
    } finally {
      context.setLocalProperty(Scheduler.JOB_DESCRIPTION, users);
    }
  }
}
