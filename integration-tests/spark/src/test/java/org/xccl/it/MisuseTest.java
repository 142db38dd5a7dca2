package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.job.RankFunction;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.job.XcclJobException;
import scala.runtime.NonLocalReturnControl;

/** Mistakes in a job end it with their cause, and the next job works. */
final class MisuseTest {
  /** A pattern for how errors name a rank, after its number. */
  static final String PLACE = " \\(executor \\d+, [\\w.]+\\)";

  @RegisterExtension static final TestCluster CLUSTER = TestCluster.executors(2, 1);

  private static XcclJob<Integer> job() {
    return SparkXccl.over(CLUSTER.numbers(100, 2));
  }

  private static void assertFails(RankFunction<Integer, Object> function, String pattern) {
    assertThatThrownBy(() -> job().maxAttempts(3).run(function))
        .isInstanceOf(XcclJobException.class)
        .message()
        .containsPattern(pattern)
        .doesNotContain("first attempt");
  }

  @AfterEach
  void theNextJobWorks() {
    assertThat(job().run(Ranks::total)).containsExactly(4950L, 4950L);
  }

  @Test
  void moreRanksThanTheClusterHolds() {
    assertThatThrownBy(() -> job().ranks(3).run(Ranks::total))
        .hasMessageContaining("needs 3 ranks at once, but the cluster's 2 executors hold 2");
  }

  @Test
  void ranksThatDisagree() {
    Map<String, RankFunction<Integer, Object>> cases =
        Map.of(
            "allReduce\\(10 x FLOAT32, SUM\\)~allReduce\\(11 x FLOAT32, SUM\\)",
                doing(comm -> comm.allReduce(new float[10 + comm.rank()], ReduceOp.SUM)),
            "allReduce\\(1 x INT64, MAX\\)~allReduce\\(1 x INT64, MIN\\)",
                doing(comm ->
                    comm.allReduce(new long[1], comm.rank() == 0 ? ReduceOp.MAX : ReduceOp.MIN)),
            "broadcast\\(1 x INT32, root 0\\)~broadcast\\(1 x FLOAT32, root 0\\)",
                doing(comm ->
                    comm.broadcast(
                        comm.rank() == 0 ? XcclBuffer.of(new int[1]) : XcclBuffer.of(new float[1]),
                        0)),
            "broadcast\\(1 x INT32, root 0\\)~broadcast\\(1 x INT32, root 1\\)",
                doing(comm -> comm.broadcast(XcclBuffer.of(new int[1]), comm.rank())),
            "barrier\\(\\)~allReduce",
                doing(comm -> {
                  if (comm.rank() == 0) {
                    comm.barrier();
                  } else {
                    comm.allReduce(new long[1], ReduceOp.SUM);
                  }
                }));
    cases.forEach((sides, function) ->
        assertFails(
            function,
            "Ranks disagree on call 1: rank 0"
                + PLACE
                + " called "
                + sides.replace("~", ", rank 1" + PLACE + " called ")));
  }

  @Test
  void aRankThatThrows() {
    assertThatThrownBy(() ->
            job()
                .maxAttempts(3)
                .run((comm, rows) -> {
                  if (comm.rank() == 1) {
                    throw new IOException("disk full in attempt " + XcclContext.get().attempt());
                  }
                  return Ranks.reduceForEver(comm);
                }))
        .hasMessageMatching(
            "The job failed in rank 1" + PLACE + ": java.io.IOException: disk full in attempt 0")
        .hasCauseInstanceOf(IOException.class);
  }

  @Test
  void aRankThatThrowsAControlThrowable() {
    assertFails(
        (comm, rows) -> {
          if (comm.rank() == 1) {
            ExceptionUtils.rethrow(new NonLocalReturnControl<>(new Object(), 0));
          }
          return Ranks.reduceForEver(comm);
        },
        "failed in rank 1" + PLACE + ": scala.runtime.NonLocalReturnControl");
    Ranks.awaitNoneKept(CLUSTER.numbers(8, 8));
  }

  @Test
  void aRankThatReturnsWhileOthersWait() {
    assertFails(
        (comm, rows) -> comm.rank() == 0 ? 0 : Ranks.reduceForEver(comm),
        "rank 0" + PLACE + " finished.* rank 1" + PLACE + " called allReduce");
  }

  @Test
  void aSendThatIsNeverReceived() {
    assertFails(
        doing(comm -> {
          if (comm.rank() == 0) {
            comm.send(XcclBuffer.of(new int[1]), 1);
          }
        }),
        "rank 0" + PLACE + " called send\\(1 x INT32, to rank 1\\), rank 1" + PLACE + " finished");
  }

  @Test
  void aRankThatSwallowsItsError() {
    assertFails(
        (comm, rows) ->
            catchThrowable(() -> comm.allReduce(new long[1 + comm.rank()], ReduceOp.SUM)) == null,
        "Ranks disagree on call 1");
  }

  @Test
  void aFunctionThatCannotBeSerialized() {
    Object captured = new Object();
    assertFails((comm, rows) -> captured.hashCode(), "NotSerializableException: java.lang.Object");
  }

  @Test
  void aResultThatCannotBeSerialized() {
    assertFails((comm, rows) -> new Object(), "NotSerializableException: java.lang.Object");
  }

  @Test
  void inputThatThrows() {
    assertThatThrownBy(
            () -> SparkXccl.over(CLUSTER.numbers(4, 2).map(n -> 1 / (n - 3))).run(Ranks::total))
        .hasMessageContaining("input could not be computed")
        .hasCauseInstanceOf(ArithmeticException.class);
  }

  @Test
  void aListenerThatThrows() {
    assertThatThrownBy(() ->
            job()
                .onProgress(progress -> {
                  throw new IllegalStateException("seen enough");
                })
                .run((comm, rows) -> {
                  XcclContext.get().report(0, Map.of());
                  return Ranks.reduceForEver(comm);
                }))
        .hasMessage("seen enough");
  }

  @Test
  void aBackendThatIsNotThere() {
    assertThatThrownBy(() -> job().backend("/nowhere/libvendor.so").run(Ranks::total))
        .isInstanceOf(XcclJobException.class)
        .message()
        .containsPattern("/nowhere/libvendor.so|no native");
  }

  @Test
  void aJobCancelledThroughSpark() {
    CLUSTER.context().setJobGroup("doomed", "to be cancelled");
    try {
      assertThatThrownBy(() ->
              job()
                  .maxAttempts(3)
                  .onProgress(progress -> CLUSTER.context().cancelJobGroup("doomed"))
                  .run(MisuseTest::reportAndGoOn))
          .hasMessageContaining("cancelled");
    } finally {
      CLUSTER.context().clearJobGroup();
    }
  }

  @Test
  void aJobWhoseThreadIsInterrupted() {
    assertThatThrownBy(() ->
            job()
                .onProgress(progress -> Thread.currentThread().interrupt())
                .run(MisuseTest::reportAndGoOn))
        .hasMessageContaining("cancelled");
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void aSlowRankPastTheDeadlineIsNamed() {
    assertThatThrownBy(() ->
            job()
                .timeout(Duration.ofSeconds(1))
                .run((comm, rows) -> {
                  if (comm.rank() == 1) {
                    Ranks.await(TaskContext.get()::isInterrupted);
                  }
                  return Ranks.total(comm, rows);
                }))
        .message()
        .containsPattern("Timed out: rank 0" + PLACE + " waited 1 s.* Late: rank 1" + PLACE);
  }

  private static int reportAndGoOn(Communicator comm, Iterable<Integer> rows) {
    XcclContext.get().report(0, Map.of());
    return Ranks.reduceForEver(comm);
  }

  private interface Action extends Consumer<Communicator>, Serializable {}

  private static RankFunction<Integer, Object> doing(Action action) {
    return (comm, rows) -> {
      action.accept(comm);
      return 0;
    };
  }
}
