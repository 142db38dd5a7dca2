package org.xccl.job.launch;

import java.util.List;
import org.apache.spark.api.java.JavaFutureAction;
import org.xccl.job.placement.Placement;
import org.xccl.job.rank.LaunchedTask;
import scala.Tuple2;

/** On the driver: a way to start all of an attempt's tasks at once, and to let them meet. */
interface Launcher {
  /** Submits one task for each rank. The result has what each task returned. */
  JavaFutureAction<List<Tuple2<Integer, byte[]>>> submit(Placement placement, LaunchedTask task);
}
