package org.xccl.job.rank;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;
import org.xccl.common.Uninterruptibles;
import org.xccl.job.event.Messages;
import org.xccl.job.event.RollMessage;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.shim.DriverEndpoint;
import scala.Tuple2;

/**
 * In a task of an ordinary stage: reports to the driver, and runs the work if the driver makes it a
 * rank. The ranks meet through the driver too.
 *
 * @param endpoint the name of the driver's endpoint for the roll call
 */
public record RollCallTask(String endpoint, LaunchedTask work) implements Serializable {
  /** Returns null if this task is no rank. */
  public @Nullable Tuple2<Integer, byte[]> run() throws Exception {
    TaskContext task = TaskContext.get();
    TaskInfo own = TaskInfo.own();
    RollMessage present =
        new RollMessage.Present(
            task.partitionId(), task.taskAttemptId(), own.executor(), own.host());
    DriverEndpoint.Sender driver;
    byte[] answer;
    try {
      driver = new DriverEndpoint.Sender(endpoint);
      answer = driver.await(Messages.toBytes(present), Uninterruptibles.FOREVER).orElseThrow();
    } catch (Exception e) {
      if (DriverEndpoint.Sender.isClosed(e)) {
        return null;
      }
      throw e;
    }
    if (answer.length == 0) {
      return null;
    }
    TaskSlot slot = Messages.fromBytes(answer, TaskSlot.class);
    Tuple2<Integer, byte[]> result =
        work.run(slot, (text, limit) -> allGather(driver, slot, text, limit));
    driver.send(Messages.toBytes(new RollMessage.Finished()));
    return result;
  }

  private static Optional<List<String>> allGather(
      DriverEndpoint.Sender driver, TaskSlot slot, String text, Duration limit) {
    Optional<byte[]> answer;
    try {
      answer = driver.await(Messages.toBytes(new RollMessage.AllGather(slot.index(), text)), limit);
    } catch (Exception e) {
      TaskContext.get().killTaskIfInterrupted();
      throw new XcclException("The tasks could not meet: " + e, e);
    }
    if (answer.isPresent() && answer.get().length == 0) {
      throw new AttemptFailedException("The driver has given up on this attempt.");
    }
    return answer.map(bytes -> List.of(Messages.fromBytes(bytes, String[].class)));
  }
}
