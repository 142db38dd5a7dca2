package org.xccl.job;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;

/** On the driver: runs each kind of function over one input. */
final class JobRunner<T> {
  private final String name;
  private final SparkContext context;
  private final Supplier<InputSource<T>> source;
  private final Settings settings;
  private byte @Nullable [] saved;

  JobRunner(String name, SparkContext context, Supplier<InputSource<T>> source, Settings settings) {
    this.name = name;
    this.context = context;
    this.source = source;
    this.settings = settings;
  }

  /**
   * Runs a user's function, which may have side effects and may pass over its rows many times.
   *
   * @param body makes each attempt's body from the rank count
   */
  List<byte[]> runUsers(IntFunction<Rank.Body<T>> body) {
    return run(body, JobAttempts.Work.USERS, unused -> {});
  }

  /** Runs the library's own work, which is safe to repeat and reads each row once. */
  List<byte[]> runOwn(Rank.Body<T> body) {
    return runOwn(body, unused -> {});
  }

  /** The same, for ranks that post part of their result before they end. */
  List<byte[]> runOwn(Rank.Body<T> body, Consumer<byte[]> onPosted) {
    return run(ranks -> body, JobAttempts.Work.ONE_PASS, onPosted);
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
    return run(body, JobAttempts.Work.RESUMABLE, state -> saved = state).get(0);
  }

  private List<byte[]> run(
      IntFunction<Rank.Body<T>> body, JobAttempts.Work work, Consumer<byte[]> onPosted) {
    return new JobAttempts<T>(name, context, settings, work).run(source, body, onPosted);
  }
}
