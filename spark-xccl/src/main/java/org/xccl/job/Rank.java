package org.xccl.job;

import java.io.Serializable;
import org.xccl.Communicator;

/** What the body of a job is given in each task. */
record Rank<T>(Communicator comm, RankInput<T> rows, DriverLine driver) {
  /** What each rank runs. It returns its part of the result, as bytes for the driver. */
  interface Body<T> extends Serializable {
    byte[] run(Rank<T> rank) throws Exception;
  }
}
