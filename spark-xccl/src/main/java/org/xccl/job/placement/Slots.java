package org.xccl.job.placement;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.TaskResourceProfile;
import org.jspecify.annotations.Nullable;
import org.xccl.job.shim.ClusterState;
import org.xccl.job.shim.Scheduler;

/** Counts the task slots that one job's ranks could have, and says what holds the others. */
public final class Slots {
  /** How long a job without a fixed rank count waits for slots that are turning over. */
  public static final Duration TURNOVER_WAIT = Duration.ofSeconds(2);

  /** A task that has run for longer is not expected to end soon. */
  private static final Duration SHORT_TASK = Duration.ofSeconds(5);

  private static final int MAX_NAMED = 5;

  private final ResourceProfile profile;
  private final Map<String, Double> needs;
  private final boolean runsAnywhere;
  private final int ranksEach;

  /**
   * Takes a null profile for the application's default.
   *
   * @param ranksEach the most ranks in one executor
   */
  Slots(SparkContext context, @Nullable ResourceProfile chosen, int ranksEach) {
    profile = chosen != null ? chosen : context.resourceProfileManager().defaultResourceProfile();
    needs = ClusterState.needsOf(context, profile);
    runsAnywhere =
        profile instanceof TaskResourceProfile && !Scheduler.allocatesDynamically(context);
    this.ranksEach = ranksEach;
  }

  /** Whether a task is likely to end within {@link #TURNOVER_WAIT}. */
  public static boolean isTurningOver(ClusterState.Task task) {
    return task.isAbandoned()
        || System.currentTimeMillis() - task.launchTime() < SHORT_TASK.toMillis();
  }

  ResourceProfile profile() {
    return profile;
  }

  /** How much of a resource each task takes. */
  double need(String resource) {
    return needs.getOrDefault(resource, 0.0);
  }

  public int ranksEach() {
    return ranksEach;
  }

  /** The executors on which Spark would run tasks of this profile, unless they are excluded. */
  public List<ClusterState.Executor> executors(ClusterState state) {
    return state.executors().stream()
        .filter(executor -> runsAnywhere || executor.profile() == profile.id())
        .toList();
  }

  /** How many tasks an idle executor runs at once. */
  public int tasksIn(ClusterState.Executor executor) {
    return executor.slots(needs);
  }

  /** How many ranks the executors would hold if all were idle and none excluded. */
  public int total(ClusterState state) {
    return executors(state).stream().mapToInt(each -> Math.min(ranksEach, tasksIn(each))).sum();
  }

  /** Whether Spark itself would never put more tasks in an executor than it may have ranks. */
  public boolean fitsRanksEach(ClusterState state) {
    return executors(state).stream().allMatch(executor -> tasksIn(executor) <= ranksEach);
  }

  /** How many ranks could start now. */
  public int free(ClusterState state) {
    return freeWithout(state, task -> false);
  }

  /** How many ranks could start once these tasks have ended. */
  public int freeWithout(ClusterState state, Predicate<ClusterState.Task> ends) {
    return freeInEach(state, ends).map(tasks -> Math.min(ranksEach, tasks)).sum();
  }

  /** How many tasks could start now, were there no limit on an executor's ranks. */
  public int freeTasks(ClusterState state) {
    return freeInEach(state, task -> false).sum();
  }

  private IntStream freeInEach(ClusterState state, Predicate<ClusterState.Task> ends) {
    return executors(state).stream()
        .filter(executor -> !executor.excluded())
        .mapToInt(executor -> executor.slots(needs, ends.negate()));
  }

  /** Says in sentences what keeps slots from the Spark job with this id. */
  public String describeObstacles(ClusterState state, int ownJob) {
    List<ClusterState.Executor> executors = executors(state);
    StringBuilder text =
        new StringBuilder(
            "The executors have room for %d ranks, of which it could get %d."
                .formatted(total(state), freeWithout(state, task -> task.job() == ownJob)));
    Map<Integer, List<ClusterState.Task>> jobs =
        executors.stream()
            .flatMap(executor -> executor.tasks().stream())
            .filter(task -> task.job() != ownJob)
            .collect(
                Collectors.groupingBy(ClusterState.Task::job, TreeMap::new, Collectors.toList()));
    if (!jobs.isEmpty()) {
      text.append(" Other jobs are using slots: ")
          .append(firstFew(jobs.values().stream().map(Slots::describeJob).toList()))
          .append('.');
    }
    List<String> excluded =
        executors.stream()
            .filter(ClusterState.Executor::excluded)
            .map(executor -> "executor " + executor.id() + " (" + executor.host() + ")")
            .toList();
    if (!excluded.isEmpty()) {
      text.append(" Spark has excluded, after failed tasks: ")
          .append(firstFew(excluded))
          .append('.');
    }
    return text.toString();
  }

  private static String describeJob(List<ClusterState.Task> tasks) {
    ClusterState.Task first = tasks.get(0);
    return "Spark job "
        + first.job()
        + (first.description().isEmpty()
            ? ""
            : " (" + StringUtils.abbreviate(first.description(), 80) + ")")
        + " has "
        + tasks.size()
        + (tasks.size() == 1 ? " task" : " tasks")
        + (first.isAbandoned() ? " left over from a stage that has ended" : "");
  }

  private static String firstFew(List<String> items) {
    return String.join(", ", items.subList(0, Math.min(MAX_NAMED, items.size())))
        + (items.size() > MAX_NAMED ? ", and " + (items.size() - MAX_NAMED) + " more" : "");
  }
}
