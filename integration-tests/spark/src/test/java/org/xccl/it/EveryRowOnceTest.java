package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.HashPartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.Communicator;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;

/** The ranks together see one evaluation of the input, whatever is replicated, lost or retried. */
@Tag("slow")
final class EveryRowOnceTest {
  @RegisterExtension static final TestCluster CLUSTER = TestCluster.executors(2, 1);

  private static final int ROWS = RandomLineage.ROWS;

  @TempDir Path folder;

  private static JavaRDD<long[]> numbers(int partitions) {
    return CLUSTER.numbers(ROWS, partitions).map(number -> new long[] {number});
  }

  private static JavaRDD<long[]> indeterminate() {
    return RandomLineage.inRandomOrder(
            numbers(4).keyBy(row -> row[0]).partitionBy(new HashPartitioner(4)).values())
        .repartition(4);
  }

  /** Each executor's process id, once both are there. */
  private static List<Long> executors() {
    return SparkXccl.over(CLUSTER.context().emptyRDD())
        .ranks(2)
        .maxAttempts(2)
        .run((comm, rows) -> Ranks.pid());
  }

  private static boolean dieOnceThenCheck(Communicator comm, Iterable<long[]> rows) {
    if (XcclContext.get().attempt() == 0 && comm.rank() == 0) {
      Runtime.getRuntime().halt(1);
    }
    return RandomLineage.isWhole(comm, rows);
  }

  @Test
  void replicasInDifferentOrdersAreCut() {
    String started = folder.resolve("started").toString();
    JavaRDD<long[]> cached =
        RandomLineage.inRandomOrder(numbers(1))
            .mapPartitions(rows -> {
              // Neither job caches the partition until both are computing it.
              Ranks.mark(started + Ranks.pid());
              Ranks.await(() -> Path.of(started).getParent().toFile().list().length >= 2);
              return rows;
            })
            .cache();
    executors();
    CompletableFuture<Long> other = Ranks.inBackground(cached::count);
    assertThat(cached.count()).isEqualTo(other.join());
    assertThat(SparkXccl.over(cached).ranks(2).evenShares().run(RandomLineage::isWhole))
        .containsExactly(true, true);
    cached.unpersist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"uncached", "cached", "behind a cache"})
  void anIndeterminateInputOutlivesAnExecutor(String form) {
    JavaRDD<long[]> shuffled = form.equals("uncached") ? indeterminate() : indeterminate().cache();
    JavaRDD<long[]> input = form.equals("behind a cache") ? shuffled.repartition(3) : shuffled;
    executors();
    assertThat(
            SparkXccl.over(input).ranks(2).maxAttempts(3).run(EveryRowOnceTest::dieOnceThenCheck))
        .containsExactly(true, true);
    shuffled.unpersist();
  }

  /** Spark takes this shuffle for repeatable. */
  private static JavaRDD<long[]> byRandomKeys() {
    return numbers(4)
        .keyBy(row -> new Random().nextInt())
        .partitionBy(new HashPartitioner(4))
        .values();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aShuffleThatSparkWronglyTakesForRepeatable(boolean cached) {
    JavaRDD<long[]> input = cached ? byRandomKeys().cache() : byRandomKeys();
    executors();
    assertThat(
            SparkXccl.over(input).ranks(2).maxAttempts(2).run(EveryRowOnceTest::dieOnceThenCheck))
        .containsExactly(true, true);
    input.unpersist();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChainOfShufflesLosesAnExecutor(boolean midway) {
    String died = folder.resolve("died").toString();
    JavaRDD<long[]> input =
        byRandomKeys()
            .mapPartitions(rows -> {
              if (midway && TaskContext.getPartitionId() == 3 && Ranks.mark(died)) {
                Runtime.getRuntime().halt(1);
              }
              return rows;
            })
            .keyBy(row -> row[0])
            .partitionBy(new HashPartitioner(3))
            .values();
    executors();
    assertThat(
            SparkXccl.over(input)
                .ranks(2)
                .maxAttempts(3)
                .run(midway ? RandomLineage::isWhole : EveryRowOnceTest::dieOnceThenCheck))
        .containsExactly(true, true);
  }

  @Test
  void anotherJobRunsTheShuffleBehindACacheAgain() {
    JavaRDD<long[]> shuffled = byRandomKeys();
    JavaRDD<long[]> cached = shuffled.map(row -> row).cache();
    long victim = executors().get(0);
    cached.count();
    Ranks.signal("KILL", victim);
    Ranks.await(() -> ProcessHandle.of(victim).isEmpty());
    assertThat(shuffled.count()).isEqualTo(ROWS);
    assertThat(SparkXccl.over(cached).ranks(2).run(RandomLineage::isWhole))
        .containsExactly(true, true);
    cached.unpersist();
  }

  @Test
  void aRetryDoesNotSeeWhatTheFailedAttemptChanged() {
    JavaRDD<long[]> cached = numbers(4).cache();
    List<Long> totals =
        SparkXccl.over(cached.filter(row -> row[0] < 100 || row[0] >= ROWS - 100))
            .ranks(2)
            .maxAttempts(2)
            .run((comm, rows) -> {
              rows.forEach(row -> row[0] *= 2);
              comm.barrier();
              if (XcclContext.get().attempt() == 0 && comm.rank() == 0) {
                Runtime.getRuntime().halt(1);
              }
              return Ranks.total(comm, Ranks.list(rows).stream().map(row -> row[0]).toList());
            });
    assertThat(totals).containsOnly(2 * 100L * (ROWS - 1));
    cached.unpersist();
  }

  /** The executor dies while Spark computes a random partition, between two jobs, or in a rank. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
  void aRandomLineageLosesAnExecutorAtARandomPoint(long seed) {
    Random random = new Random(Long.getLong("xccl.seed", 0) + seed * 7919);
    try (RandomLineage lineage = new RandomLineage(CLUSTER, random)) {
      long victim = executors().get(random.nextInt(2));
      if (random.nextBoolean()) {
        lineage.rows().count();
      }
      int moment = random.nextInt(4);
      int fatalPartition = random.nextInt(lineage.rows().getNumPartitions());
      String died = folder.resolve("died").toString();
      JavaRDD<long[]> input = lineage.rows();
      if (moment == 0) {
        input =
            input.mapPartitions(rows -> {
              if (TaskContext.getPartitionId() == fatalPartition && Ranks.mark(died)) {
                Runtime.getRuntime().halt(1);
              }
              return rows;
            });
      }
      XcclJob<long[]> job = SparkXccl.over(input).ranks(2).maxAttempts(4);
      job = random.nextBoolean() ? job.evenShares() : job;
      long delay = moment == 1 ? 0 : random.nextInt(300);
      CompletableFuture<Boolean> kill =
          Ranks.inBackground(() -> {
            if (moment == 1 || moment == 2) {
              Ranks.pause(delay);
              Ranks.signal("KILL", victim);
              Ranks.await(() -> ProcessHandle.of(victim).isEmpty());
            }
            return true;
          });
      assertThat(job.run(moment == 3 ? EveryRowOnceTest::dieOnceThenCheck : RandomLineage::isWhole))
          .as("%s, lost at moment %s", lineage, moment)
          .containsExactly(true, true);
      kill.join();
    }
  }
}
