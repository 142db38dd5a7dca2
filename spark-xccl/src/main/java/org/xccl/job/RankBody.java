package org.xccl.job;

import java.io.Serializable;

/** What each rank of a job runs. It returns its part of the result, as bytes for the driver. */
interface RankBody<T> extends Serializable {
  byte[] run(Rank<T> rank) throws Exception;
}
