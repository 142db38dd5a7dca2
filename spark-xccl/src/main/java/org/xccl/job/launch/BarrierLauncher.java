package org.xccl.job.launch;

import java.util.List;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.xccl.job.placement.Placement;
import org.xccl.job.rank.LaunchedTask;
import org.xccl.job.shim.BarrierTimers;
import org.xccl.job.shim.FastAllGather;
import org.xccl.job.shim.ScalaBridge;
import scala.Tuple2;

/** Starts the tasks as one barrier stage. They meet through {@link BarrierTaskContext}. */
record BarrierLauncher(SparkContext context) implements Launcher {
  @Override
  public JavaFutureAction<List<Tuple2<Integer, byte[]>>> submit(
      Placement placement, LaunchedTask task) {
    BarrierTimers.makeDaemons(context);
    JavaRDD<Tuple2<Integer, byte[]>> stage =
        ScalaBridge.barrierStage(
            JavaSparkContext.fromSparkContext(context), placement.ranks(), () -> run(task));
    return (placement.profile() == null ? stage : stage.withResources(placement.profile()))
        .collectAsync();
  }

  private static Tuple2<Integer, byte[]> run(LaunchedTask task) throws Exception {
    BarrierTaskContext barrier = BarrierTaskContext.get();
    return task.run((message, limit) -> FastAllGather.call(barrier, message, limit));
  }
}
