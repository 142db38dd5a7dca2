package org.xccl.it;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.xccl.job.shim.Tasks;

/** An ordinary Spark job whose tasks keep their slots until it is closed. */
final class OtherJob implements AutoCloseable {
  private final String end;
  private final JavaFutureAction<Void> job;

  /** Returns once all its tasks run. */
  OtherJob(TestCluster cluster, int tasks, Path folder) {
    String prefix = folder.resolve(UUID.randomUUID().toString()).toString();
    end = prefix + "end";
    cluster.context().setJobDescription("nightly report");
    job =
        cluster
            .numbers(tasks, tasks)
            .foreachAsync(task -> {
              Ranks.mark(prefix + task);
              BooleanSupplier stopped = Tasks.cancellation(TaskContext.get());
              Ranks.await(() -> Files.exists(Path.of(prefix + "end")) || stopped.getAsBoolean());
            });
    cluster.context().setJobDescription(null);
    Ranks.await(() -> IntStream.range(0, tasks).allMatch(n -> Files.exists(Path.of(prefix + n))));
  }

  int id() {
    return job.jobIds().get(0);
  }

  @Override
  public void close() {
    Ranks.mark(end);
    Ranks.await(job::isDone);
  }
}
