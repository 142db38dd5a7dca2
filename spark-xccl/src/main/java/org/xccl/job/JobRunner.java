package org.xccl.job;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.job.internals.ScalaBridge;

/**
 * On the driver: takes one job from placement to its results, with as many attempts as it may have.
 */
final class JobRunner<T> {
  private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
  private static final int OWN_ATTEMPTS = 3;
  private static final int FALSE_STARTS = 3;

  /** What a job's function is like, which decides how it is run. */
  private enum Work {
    /** May have side effects, and keeps its rank count for another attempt. */
    USERS,
    /** Safe to repeat on any number of ranks. */
    RESUMABLE,
    /** The same, and reads each row once, where it lies. It has no checkpoints. */
    ONE_PASS
  }

  private final String name;
  private final JavaRDD<T> data;
  private final Settings settings;
  private final SparkContext context;
  private byte @Nullable [] saved;

  JobRunner(String name, JavaRDD<T> data, Settings settings) {
    this.name = name;
    this.data = data;
    this.settings = settings;
    this.context = data.context();
  }

  /**
   * Runs a user's function, which may have side effects and may pass over even shares many times.
   *
   * @param body makes each attempt's body from the rank count
   */
  List<byte[]> runUsers(IntFunction<Rank.Body<T>> body) {
    return run(body, Work.USERS, unused -> {});
  }

  /** Runs the library's own work, which is safe to repeat and reads each row where it lies. */
  List<byte[]> runOwn(Rank.Body<T> body) {
    return runOwn(body, unused -> {});
  }

  /** The same, for ranks that post part of their result before they end. */
  List<byte[]> runOwn(Rank.Body<T> body, Consumer<byte[]> onPosted) {
    return run(ranks -> body, Work.ONE_PASS, onPosted);
  }

  /** Runs a function that is safe to repeat on any number of ranks, and returns rank 0's result. */
  <R extends @Nullable Object> byte[] runResumable(ResumableFunction<T, R> function) {
    IntFunction<Rank.Body<T>> body =
        ranks -> {
          byte[] latest = saved;
          return rank -> {
            R result =
                function.call(rank.comm(), rank.rows(), new Savepoint(rank.driver(), latest));
            return rank.comm().rank() == 0 ? Results.encode(result, rank) : new byte[0];
          };
        };
    return run(body, Work.RESUMABLE, state -> saved = state).get(0);
  }

  private List<byte[]> run(IntFunction<Rank.Body<T>> body, Work kind, Consumer<byte[]> onPosted) {
    int maxAttempts =
        settings.get(Setting.MAX_ATTEMPTS).orElse(kind == Work.USERS ? 1 : OWN_ATTEMPTS);
    boolean manyPasses = kind != Work.ONE_PASS;
    if (TaskContext.get() != null) {
      throw new XcclJobException("A job must be started on the driver, not inside a task.");
    }
    Optional<Integer> ranks = settings.get(Setting.RANKS);
    XcclJobException first = null;
    int falseStarts = 0;
    try (StoredInput<T> input = new StoredInput<>(data, manyPasses)) {
      for (int attempt = 0; ; ) {
        try {
          Checkpoints folder =
              manyPasses
                  ? Checkpoints.open(settings.checkpointDir(), context.hadoopConfiguration())
                  : null;
          Placement placement =
              Placement.choose(context, settings, folder == null ? ranks : folder.ranksFor(ranks));
          ranks = kind == Work.USERS ? Optional.of(placement.ranks()) : ranks;
          List<StoredInput.Block> blocks = prepare(input);
          Checkpoints checkpoints = folder == null ? null : folder.over(blocks);
          RankTask.Input<T> dealt =
              new RankTask.Input<>(
                  blocks, input.tags(), context.emptyRDD(ScalaBridge.anyTag()).id(), manyPasses);
          Rank.Body<T> work = body.apply(placement.ranks());
          int number = attempt;
          Meters meters = Meters.register(context, settings.get(Setting.TIMELINE).isPresent());
          return new Launch(name, context, placement, settings, onPosted)
              .run(
                  mailbox ->
                      new RankTask<>(
                          Joining.of(context, placement, settings),
                          dealt,
                          checkpoints,
                          work,
                          number,
                          meters,
                          mailbox,
                          Results.limit(context.getConf())));
        } catch (XcclJobException e) {
          if (e.outlook() == XcclJobException.Outlook.NOT_STARTED && falseStarts++ < FALSE_STARTS) {
            input.distrustCache();
          } else if (e.outlook() != XcclJobException.Outlook.LOST || ++attempt >= maxAttempts) {
            throw first == null
                ? e
                : new XcclJobException(
                    e.getMessage() + " The first attempt had failed with: " + first.getMessage(),
                    e.getCause(),
                    e.outlook());
          } else {
            first = first == null ? e : first;
          }
          LOG.warn("xccl {} will run again: {}", name, e.getMessage());
        }
      }
    }
  }

  private List<StoredInput.Block> prepare(StoredInput<T> input) {
    try {
      return JobLabel.during(context, name, "storing the input", input::prepare);
    } catch (Exception e) { // Scala throws SparkException without declaring it
      Throwable cause = e instanceof SparkException && e.getCause() != null ? e.getCause() : e;
      if (cause instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      boolean lost =
          e.getCause() == null
              && String.valueOf(e.getMessage())
                  .matches("(?s).*(ExecutorLostFailure|FetchFailed).*");
      throw new XcclJobException(
          "The job's input could not be computed: " + cause,
          cause,
          lost ? XcclJobException.Outlook.LOST : XcclJobException.Outlook.HOPELESS);
    }
  }
}
