package org.xccl.job.rank;

import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.xccl.UniqueId;
import org.xccl.job.shim.Scheduler;

/**
 * One task, as the others see it at the rendezvous.
 *
 * @param cachedName the name of the communicator that it took from its executor's cache, or empty
 * @param cachedRank its rank in that one
 * @param uniqueId for a new communicator, from the first task; otherwise empty
 */
public record TaskInfo(
    String executor, String host, String cachedName, int cachedRank, String uniqueId) {
  public static TaskInfo own() {
    return new TaskInfo(SparkEnv.get().executorId(), Scheduler.advertisedHost(), "", -1, "");
  }

  static TaskInfo parse(String message) {
    String[] words = message.split("\n", -1);
    return new TaskInfo(words[0], words[1], words[2], Integer.parseInt(words[3]), words[4]);
  }

  /** If all the tasks took the same communicator from their caches: each rank's task in it. */
  static Optional<List<Integer>> cachedOrder(List<TaskInfo> taskInfos) {
    String name = taskInfos.get(0).cachedName;
    return name.isEmpty()
            || !taskInfos.stream().allMatch(taskInfo -> taskInfo.cachedName.equals(name))
        ? Optional.empty()
        : Optional.of(
            IntStream.range(0, taskInfos.size())
                .boxed()
                .sorted(Comparator.comparingInt(task -> taskInfos.get(task).cachedRank))
                .toList());
  }

  TaskInfo withCached(CommunicatorCache.Entry cached) {
    return new TaskInfo(executor, host, cached.name(), cached.comm().rank(), uniqueId);
  }

  TaskInfo withUniqueId(UniqueId id) {
    return new TaskInfo(
        executor, host, cachedName, cachedRank, Base64.getEncoder().encodeToString(id.toBytes()));
  }

  UniqueId id() {
    return UniqueId.fromBytes(Base64.getDecoder().decode(uniqueId));
  }

  String message() {
    return String.join("\n", executor, host, cachedName, Integer.toString(cachedRank), uniqueId);
  }

  /** It leaves out the unique id, which is a secret. */
  @Override
  public String toString() {
    return "executor " + executor + ", " + host;
  }
}
