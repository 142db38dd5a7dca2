package org.xccl.job.rank;

import java.io.Serializable;
import scala.Tuple2;

/** What each task of an attempt runs. It returns its rank, and its bytes for the driver. */
public interface LaunchedTask extends Serializable {
  Tuple2<Integer, byte[]> run(TaskSlot slot, Rendezvous rendezvous) throws Exception;
}
