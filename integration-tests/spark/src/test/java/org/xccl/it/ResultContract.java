package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclException;
import org.xccl.job.Progress;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;

/**
 * What every entry point returns, beside Spark's own answer. Each subclass gives it a cluster of
 * two slots.
 */
abstract class ResultContract {
  abstract TestCluster cluster();

  /** Whole numbers from 1 to 3 in size, so that no order of adding or multiplying rounds. */
  private JavaRDD<double[]> vectors(int rows, int length, int partitions) {
    return cluster()
        .numbers(rows, partitions)
        .map(row ->
            new Random(row)
                .ints(length, 0, 4)
                .mapToDouble(i -> new double[] {-2, -1, 1, 2}[i])
                .toArray());
  }

  private static double[] combine(ReduceOp op, double[] a, double[] b) {
    return IntStream.range(0, a.length)
        .mapToDouble(i ->
            switch (op) {
              case SUM, AVG -> a[i] + b[i];
              case MAX -> Math.max(a[i], b[i]);
              case MIN -> Math.min(a[i], b[i]);
              case PRODUCT -> a[i] * b[i];
            })
        .toArray();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void allReduceEqualsTreeReduce(boolean cached) {
    JavaRDD<double[]> vectors = cached ? vectors(40, 1001, 5).cache() : vectors(40, 1001, 5);
    for (ReduceOp op : ReduceOp.values()) {
      double[] expected = vectors.treeReduce((a, b) -> combine(op, a, b));
      int divisor = op == ReduceOp.AVG ? 40 : 1;
      assertThat(SparkXccl.allReduce(vectors, op))
          .as("%s", op)
          .containsExactly(Arrays.stream(expected).map(sum -> sum / divisor).toArray());
    }
    vectors.unpersist();
  }

  @Test
  void allReduceTakesLongVectors() {
    JavaRDD<double[]> vectors = vectors(3, 1_500_001, 3);
    assertThat(SparkXccl.allReduce(vectors, ReduceOp.SUM))
        .isEqualTo(vectors.treeReduce((a, b) -> combine(ReduceOp.SUM, a, b)));
  }

  @Test
  void extremesIgnoreNaN() {
    JavaRDD<double[]> vectors =
        cluster()
            .context()
            .parallelize(
                List.of(
                    new double[] {Double.NaN, 1, Double.NaN},
                    new double[] {-3, Double.NaN, Double.NaN}),
                3);
    assertThat(SparkXccl.allReduce(vectors, ReduceOp.MAX)).containsExactly(-3, 1, Double.NaN);
    assertThat(SparkXccl.allReduce(vectors, ReduceOp.MIN)).containsExactly(-3, 1, Double.NaN);
  }

  @ParameterizedTest
  @ValueSource(ints = {9, 40_000})
  void allGatherEqualsCollect(int longest) {
    JavaRDD<double[]> ragged =
        cluster()
            .numbers(50, 7)
            .map(row -> new Random(row).doubles(row * 7919L % longest).toArray());
    assertThat(SparkXccl.allGather(ragged))
        .isEqualTo(ragged.collect().stream().flatMapToDouble(Arrays::stream).toArray());
  }

  @Test
  void aggregateEqualsCountByValue() {
    JavaRDD<Integer> digits = cluster().numbers(1234, 6).map(n -> n * n % 10);
    Map<Integer, Long> counts = digits.countByValue();
    assertThat(SparkXccl.over(digits).aggregate(10, (sums, digit) -> sums[digit]++))
        .isEqualTo(
            IntStream.range(0, 10)
                .mapToDouble(digit -> (double) counts.getOrDefault(digit, 0L))
                .toArray());
  }

  @Test
  void runReturnsEachRanksResultInOrder() {
    List<String> results =
        SparkXccl.over(cluster().numbers(100, 4))
            .run((comm, rows) ->
                comm.rank()
                    + " of "
                    + comm.size()
                    + " on "
                    + comm.backend()
                    + ": "
                    + Ranks.total(comm, rows));
    assertThat(results).containsExactly("0 of 2 on cpu: 4950", "1 of 2 on cpu: 4950");
  }

  @Test
  void runForRootSendsNoOtherResult() {
    Object result =
        SparkXccl.over(cluster().numbers(10, 2).rdd())
            .runForRoot((comm, rows) -> comm.rank() == 0 ? "root" : new Object());
    assertThat(result).isEqualTo("root");
  }

  @Test
  void resultsMayBeNull() {
    assertThat(SparkXccl.over(cluster().numbers(10, 2)).run((comm, rows) -> null))
        .containsExactly(null, null);
  }

  @Test
  void rowsCanBeReadForManyEpochs() {
    List<Long> totals =
        SparkXccl.over(cluster().numbers(100, 5))
            .runForRoot((comm, rows) -> {
              rows.iterator().next(); // an abandoned pass must not disturb the next
              return IntStream.range(0, 20)
                  .mapToObj(epoch -> Ranks.total(comm, rows))
                  .collect(Collectors.toList());
            });
    assertThat(totals).hasSize(20).containsOnly(4950L);
  }

  @Test
  void mapPartitionsRunsOnceAndGivesAnOrdinaryRdd() {
    LongAccumulator calls = cluster().context().sc().longAccumulator();
    JavaRDD<Long> shifted =
        SparkXccl.over(cluster().numbers(10, 2))
            .mapPartitions((comm, rows) -> {
              calls.add(1);
              long total = Ranks.total(comm, rows);
              return StreamSupport.stream(rows.spliterator(), false)
                  .map(row -> row + total)
                  .iterator();
            });
    assertThat(shifted.first()).isEqualTo(45);
    assertThat(shifted.take(7)).containsExactly(45L, 46L, 47L, 48L, 49L, 50L, 51L);
    shifted.cache().unpersist(true);
    assertThat(shifted.union(shifted).coalesce(1).count()).isEqualTo(20);
    assertThat(calls.sum()).isEqualTo(2);
  }

  @Test
  void whatARankAllocatedEndsWithItsTask() {
    XcclJob<Integer> job = SparkXccl.over(cluster().numbers(2, 2));
    job.run(
        (comm, rows) -> Ranks.KEPT.add(new Ranks.Kept(comm, comm.allocate(ElementType.INT8, 64))));
    List<Boolean> refused =
        job.run((comm, rows) ->
            Ranks.KEPT.stream()
                    .allMatch(kept ->
                        catchThrowable(() -> kept.buffer().address()) instanceof XcclException
                            && catchThrowable(() -> kept.comm().barrier()) instanceof XcclException)
                && !Ranks.KEPT.isEmpty()
                && Ranks.total(comm, rows) == 1);
    assertThat(refused).containsExactly(true, true);
  }

  @Test
  void jobsRunFromSeveralThreadsAtOnce() {
    JavaRDD<Integer> numbers = cluster().numbers(100, 4);
    List<CompletableFuture<Long>> jobs =
        IntStream.range(0, 8)
            .mapToObj(job ->
                Ranks.inBackground(() ->
                    SparkXccl.over(numbers.map(n -> n * job))
                        .ranks(1 + job % 2)
                        .runForRoot(Ranks::total)))
            .toList();
    assertThat(jobs.stream().map(CompletableFuture::join))
        .containsExactlyElementsOf(LongStream.range(0, 8).mapToObj(job -> 4950 * job).toList());
  }

  @Test
  void reportsReachTheDriverWhileTheJobRuns(@TempDir Path folder) {
    String answer = folder.resolve("seen").toString();
    List<Progress> seen = new ArrayList<>();
    SparkXccl.over(cluster().numbers(2, 2))
        .onProgress(progress -> {
          seen.add(progress);
          Ranks.mark(answer);
        })
        .run((comm, rows) -> {
          XcclContext.get().report(1, Map.of("loss", 0.5));
          Ranks.await(() -> Files.exists(Path.of(answer)));
          XcclContext.get().report(2, Map.of("loss", comm.rank()));
          return 0;
        });
    assertThat(seen)
        .hasSize(4)
        .contains(
            new Progress(1, 0, 1, Map.of("loss", 0.5)), new Progress(1, 0, 2, Map.of("loss", 1.0)));
  }
}
