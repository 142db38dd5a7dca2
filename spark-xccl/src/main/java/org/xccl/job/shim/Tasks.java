package org.xccl.job.shim;

import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContext$;

/** In an executor: what Spark keeps private about a running task. */
public final class Tasks {
  private Tasks() {}

  /** Runs work on this thread as if it were the task's own. */
  public static <R> R callIn(TaskContext task, Supplier<R> work) {
    TaskContext before = TaskContext.get();
    TaskContext$.MODULE$.setTaskContext(task);
    try {
      return work.get();
    } finally {
      TaskContext$.MODULE$.setTaskContext(before);
    }
  }

  /** The task's cores. The method that replaces this one in Spark 4.3 is in no earlier release. */
  @SuppressWarnings("deprecation")
  public static int cores(TaskContext task) {
    return task.cpus();
  }

  /** Says whether the task should stop. In local mode, stopping Spark does not kill its tasks. */
  public static BooleanSupplier cancellation(TaskContext task) {
    SparkEnv env = SparkEnv.get();
    return () -> {
      if (env.isStopped()) {
        task.markInterrupted("Spark has stopped");
      }
      return task.isInterrupted();
    };
  }
}
