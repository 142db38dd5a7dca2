package org.xccl.job.rank;

import java.io.Serializable;

/** What each rank of a job runs. It returns its part of the result, as bytes for the driver. */
public interface RankBody<T> extends Serializable {
  byte[] run(RankContext<T> rank) throws Exception;
}
