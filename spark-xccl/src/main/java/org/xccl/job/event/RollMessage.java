package org.xccl.job.event;

import java.io.Serializable;

/** What a task of an ordinary stage tells the driver, to become a rank and to meet the others. */
public sealed interface RollMessage extends Serializable {
  /**
   * The task is running. The answer comes once the ranks are chosen: the task's slot among them, or
   * no bytes when it may end without being one.
   */
  record Present(int partition, long task, String executor, String host) implements RollMessage {}

  /** The answer has every rank's text, once all have sent theirs. */
  record AllGather(int index, String text) implements RollMessage {}

  /** A rank has its result. */
  record Finished() implements RollMessage {}
}
