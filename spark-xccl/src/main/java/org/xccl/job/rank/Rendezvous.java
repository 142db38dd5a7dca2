package org.xccl.job.rank;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** In a task: how the tasks of one attempt talk before they have a communicator. */
public interface Rendezvous {
  /**
   * Returns every task's message, in the order of their {@link TaskSlot}s, or nothing if the time
   * runs out. It throws if the task is killed.
   */
  Optional<List<String>> allGather(String message, Duration limit);
}
