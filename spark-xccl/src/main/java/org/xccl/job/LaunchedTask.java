package org.xccl.job;

import java.io.Serializable;
import scala.Tuple2;

/** What each task of an attempt runs. It returns its rank, and its bytes for the driver. */
interface LaunchedTask extends Serializable {
  Tuple2<Integer, byte[]> run(Rendezvous rendezvous) throws Exception;
}
