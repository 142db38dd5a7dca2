package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.ReduceOp;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.job.XcclJobException;
import org.xccl.job.shim.Blocks;
import scala.Tuple2;

/** Any RDD or Dataset reaches the ranks whole, and is left as it was. */
final class InputTest {
  @RegisterExtension
  static final TestCluster CLUSTER =
      TestCluster.executors(2, 1)
          // About 85 MiB of storage in each executor.
          .with("spark.memory.fraction", "0.12")
          .with("spark.driver.maxResultSize", "8m")
          .with("spark.rdd.cache.visibilityTracking.enabled", "true")
          .with("spark.sql.autoBroadcastJoinThreshold", "-1");

  private static <T> void assertDelivered(JavaRDD<T> data) {
    List<T> delivered =
        SparkXccl.over(data).run((comm, rows) -> Ranks.list(rows)).stream()
            .flatMap(List::stream)
            .toList();
    assertThat(tally(delivered)).isEqualTo(tally(data.collect()));
  }

  private static <T> Map<T, Long> tally(List<T> rows) {
    return rows.stream().collect(Collectors.groupingBy(row -> row, Collectors.counting()));
  }

  @AfterEach
  void leavesNothingPersisted() {
    assertThat(CLUSTER.context().getPersistentRDDs()).isEmpty();
  }

  @ParameterizedTest
  @org.junit.jupiter.params.provider.CsvSource({
    "0, 3",
    "1, 1",
    "1, 37",
    "100, 1",
    "1000, 37",
    "6000, 5000"
  })
  void anyPartitionCount(int rows, int partitions) {
    List<Integer> delivered =
        SparkXccl.over(CLUSTER.numbers(rows, partitions))
            .run((comm, mine) -> Ranks.list(mine))
            .stream()
            .flatMap(List::stream)
            .sorted()
            .toList();
    assertThat(delivered).isEqualTo(IntStream.range(0, rows).boxed().toList());
  }

  @Test
  void noPartitions() {
    JavaRDD<double[]> nothing = CLUSTER.context().emptyRDD();
    assertThat(SparkXccl.over(nothing).run((comm, rows) -> rows.iterator().hasNext()))
        .containsExactly(false, false);
    assertThat(SparkXccl.allGather(nothing)).isEmpty();
    assertThat(SparkXccl.over(nothing).aggregate(2, (sums, row) -> sums[0]++))
        .containsExactly(0, 0);
    assertThatThrownBy(() -> SparkXccl.allReduce(nothing, ReduceOp.SUM))
        .hasMessageContaining("no rows to reduce");
  }

  @Test
  void lineagesThatABarrierStageRefuses() {
    JavaRDD<Integer> numbers = CLUSTER.numbers(300, 5);
    assertDelivered(numbers.union(CLUSTER.numbers(7, 2)));
    assertDelivered(numbers.coalesce(2));
    assertDelivered(numbers.repartition(3).sample(false, 0.5, 1).map(n -> 0));
    assertDelivered(numbers.zipWithIndex().map(Tuple2::toString));
    assertDelivered(numbers.map(n -> n + " in " + TaskContext.getPartitionId()));
  }

  @Test
  void joinsUnderAdaptiveExecution() {
    Dataset<Row> left = CLUSTER.session().range(500).selectExpr("id % 50 as key", "id as a");
    Dataset<Row> joined =
        left.join(CLUSTER.session().range(40).selectExpr("id as key", "id * 2 as b"), "key");
    List<Row> delivered =
        SparkXccl.over(joined).run((comm, rows) -> Ranks.list(rows)).stream()
            .flatMap(List::stream)
            .toList();
    assertThat(tally(delivered)).hasSize(400).isEqualTo(tally(joined.collectAsList()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "csv"})
  void fileScans(String format, @TempDir Path folder) {
    String path = folder.resolve("table").toString();
    CLUSTER.session().range(0, 1000, 1, 3).write().format(format).save(path);
    Dataset<Long> ids =
        CLUSTER.session().read().format(format).schema("id long").load(path).as(Encoders.LONG());
    assertThat(SparkXccl.over(ids).run(Ranks::total)).containsExactly(499_500L, 499_500L);
  }

  @Test
  void aPendingCheckpointIsStillMade(@TempDir Path folder) {
    CLUSTER.context().setCheckpointDir(folder.toString());
    JavaRDD<Integer> numbers = CLUSTER.numbers(100, 3).map(n -> n + 1);
    numbers.checkpoint();
    assertThat(SparkXccl.over(numbers).run(Ranks::total)).containsOnly(5050L);
    assertThat(numbers.isCheckpointed()).isTrue();
    assertDelivered(numbers);
  }

  @Test
  void theUsersCacheIsUsedAndStaysAsItWas() {
    LongAccumulator computed = CLUSTER.context().sc().longAccumulator();
    JavaRDD<Integer> numbers =
        CLUSTER
            .numbers(100, 4)
            .map(n -> {
              computed.add(1);
              return n;
            })
            .persist(StorageLevel.MEMORY_ONLY_SER());
    assertDelivered(numbers);
    assertThat(SparkXccl.over(numbers).aggregate(1, (sums, n) -> sums[0] += n))
        .containsExactly(4950);
    assertThat(computed.sum()).isEqualTo(100);
    assertThat(numbers.getStorageLevel()).isEqualTo(StorageLevel.MEMORY_ONLY_SER());
    assertThat(CLUSTER.context().getPersistentRDDs()).containsOnlyKeys(numbers.id());
    numbers.unpersist(true);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void moreThanFitsInMemory(boolean cached) {
    JavaRDD<double[]> large =
        CLUSTER
            .numbers(240, 12)
            .map(row -> {
              double[] mebibyte = new double[1 << 17];
              mebibyte[7] = row;
              return mebibyte;
            });
    if (cached) {
      large.cache(); // so Spark evicts part of it
    }
    List<Long> totals =
        SparkXccl.over(large)
            .run((comm, rows) -> {
              long total = 0;
              for (int epoch = 0; epoch < 2; epoch++) {
                total +=
                    Ranks.total(
                        comm,
                        StreamSupport.stream(rows.spliterator(), false)
                            .map(row -> row[7])
                            .toList());
              }
              return total;
            });
    assertThat(totals).containsExactly(239L * 240, 239L * 240);
    assertThat(SparkXccl.allReduce(large, ReduceOp.MAX)[7]).isEqualTo(239);
    large.unpersist(true);
  }

  @Test
  void sharesAreEvenWhereverTheBlocksLie() {
    JavaRDD<Integer> lopsided = CLUSTER.numbers(1200, 12).filter(n -> n < 400 || n % 4 == 0);
    List<Integer> sizes =
        SparkXccl.over(lopsided).evenShares().run((comm, rows) -> Ranks.list(rows).size());
    assertThat(sizes.get(0) + sizes.get(1)).isEqualTo(600);
    assertThat(sizes).allSatisfy(size -> assertThat(size).isBetween(250, 350));
  }

  @Test
  void evenSharesCutOnePartition() {
    assertThat(
            SparkXccl.over(CLUSTER.numbers(1000, 1))
                .ranks(2)
                .evenShares()
                .run((comm, rows) -> Ranks.list(rows).size()))
        .hasSize(2)
        .allSatisfy(size -> assertThat(size).isBetween(450, 550));
    assertDelivered(CLUSTER.numbers(1000, 3));
  }

  @Test
  void vectorAndArrayColumns() {
    List<Row> rows =
        List.of(
            RowFactory.create(Vectors.dense(1, 2, 3)),
            RowFactory.create(Vectors.sparse(3, new int[] {1}, new double[] {4})));
    Dataset<Row> vectors =
        CLUSTER
            .session()
            .createDataFrame(rows, new StructType().add("a.b", SQLDataTypes.VectorType()));
    assertThat(SparkXccl.allReduce(vectors, "a.b", ReduceOp.AVG)).containsExactly(0.5, 3, 1.5);
    for (String type : List.of("float", "double")) {
      Dataset<Row> arrays =
          CLUSTER
              .session()
              .range(0, 10, 1, 3)
              .selectExpr("cast(array(id, 0.5) as array<" + type + ">) as v");
      assertThat(SparkXccl.allReduce(arrays, "v", ReduceOp.SUM)).containsExactly(45, 5);
    }
  }

  @Test
  void aBadColumnIsNamed() {
    Dataset<Row> frame =
        CLUSTER
            .session()
            .range(0, 10, 1, 2)
            .selectExpr(
                "id",
                "if(id = 7, null, array(1d)) as gap",
                "array(1d, if(id = 2, null, 1d)) as hole");
    assertThatThrownBy(() -> SparkXccl.allReduce(frame, "id", ReduceOp.SUM))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("The column id is bigint");
    assertThatThrownBy(() -> SparkXccl.allReduce(frame, "gap", ReduceOp.SUM))
        .hasMessageContaining("row 2 of partition 1 is null");
    assertThatThrownBy(() -> SparkXccl.allReduce(frame, "hole", ReduceOp.SUM))
        .hasMessageContaining("row 2 of partition 0 has a null at element 1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBadVectorIsLocated(boolean cached) {
    Map<String, JavaRDD<double[]>> cases =
        Map.of(
            "row 3 of partition 1 has 2 elements",
                CLUSTER.numbers(10, 2).map(n -> new double[n == 8 ? 2 : 3]),
            "row 0 of partition 1 has 4 elements, but the first in partition 0 has 3",
                CLUSTER.numbers(10, 2).map(n -> new double[n < 5 ? 3 : 4]),
            "row 1 of partition 0 is null",
                CLUSTER.numbers(10, 2).map(n -> n == 1 ? null : new double[3]));
    cases.forEach((message, vectors) -> {
      assertThatThrownBy(
              () -> SparkXccl.allReduce(cached ? vectors.cache() : vectors, ReduceOp.SUM))
          .isInstanceOf(XcclJobException.class)
          .hasMessageContaining(message);
      vectors.unpersist(true);
    });
  }

  @Test
  void rowsWithOneKeyStayTogether() {
    JavaRDD<Integer> keys =
        CLUSTER
            .numbers(1000, 2)
            .keyBy(n -> n < 700 ? 0 : 1)
            .partitionBy(new HashPartitioner(2))
            .keys();
    assertThat(SparkXccl.over(keys).run((comm, rows) -> tally(Ranks.list(rows))))
        .containsExactly(Map.of(0, 700L), Map.of(1, 300L));
  }

  @Test
  void veryUnevenSharesAreLoggedOnce() {
    try (Log log = new Log("org.xccl.job.launch.JobAttempts")) {
      SparkXccl.over(CLUSTER.numbers(1000, 2)).ranks(2).run(Ranks::total);
      SparkXccl.over(CLUSTER.numbers(1000, 1)).ranks(2).evenShares().run(Ranks::total);
      SparkXccl.over(CLUSTER.numbers(1000, 1)).ranks(2).run(Ranks::total);
      assertThat(log.text()).containsOnlyOnce("uneven").contains("from 0 to 1000 rows");
    }
  }

  @Test
  void aggregateCutsWhenAsked() {
    double[] rowsByExecutor =
        SparkXccl.over(CLUSTER.numbers(1000, 1))
            .ranks(2)
            .evenShares()
            .aggregate(2, (sums, row) -> sums[Integer.parseInt(SparkEnv.get().executorId())]++);
    assertThat(rowsByExecutor[0]).isBetween(450.0, 550.0).isEqualTo(1000 - rowsByExecutor[1]);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5})
  void aCachedDatasetIsReadWhereItLies(int partitions) {
    Dataset<Row> frame =
        CLUSTER
            .session()
            .range(0, 30_000, 1, partitions)
            .selectExpr("id", "array(id, 1) as a", "string(id) as s");
    Map<Row, Long> expected = tally(frame.collectAsList());
    frame.cache();
    for (XcclJob<Row> job :
        List.of(
            SparkXccl.over(frame),
            SparkXccl.over(frame).evenShares(),
            SparkXccl.over(frame).ranks(1))) {
      List<Integer> persisted = new ArrayList<>();
      List<List<Row>> shares =
          job.onProgress(progress -> persisted.add(CLUSTER.context().getPersistentRDDs().size()))
              .run((comm, rows) -> {
                XcclContext.get().report(0, Map.of());
                rows.forEach(row -> {});
                return Ranks.inBackground(() -> Ranks.list(rows)).join();
              });
      assertThat(tally(shares.stream().flatMap(List::stream).toList())).isEqualTo(expected);
      assertThat(persisted).containsOnly(1);
    }
    frame.unpersist(true);
  }

  @Test
  void rowsHalfReadOnAnotherThreadHoldNoLock() {
    JavaRDD<Integer> cached = CLUSTER.numbers(100, 2).cache();
    assertThat(
            SparkXccl.over(cached)
                .run((comm, rows) -> Ranks.inBackground(() -> rows.iterator().next()).join()))
        .containsExactly(0, 50);
    cached.unpersist(true); // it waits for the blocks' readers
    assertThat(Blocks.holders(List.of(new Blocks.Id(cached.id(), 0)))).containsExactly(List.of());
  }

  @Test
  void unpersistFreesTheOutputOfMapPartitions() {
    JavaRDD<Integer> output =
        SparkXccl.over(CLUSTER.numbers(100, 2)).mapPartitions((comm, rows) -> rows.iterator());
    assertThat(output.count()).isEqualTo(100);
    output.unpersist(true);
    assertThatThrownBy(output::count).hasMessageContaining("is gone");
  }

  @ParameterizedTest
  @EnumSource(ReduceOp.class)
  void sparseVectorsReduceAsTheirDenseFormsDo(ReduceOp op) {
    Random random = new Random(1);
    List<Vector> vectors =
        Stream.generate(() ->
                Vectors.dense(
                    IntStream.range(0, 12)
                        .mapToDouble(
                            i -> random.nextInt(12) < i ? 0 : random.nextBoolean() ? -2 : -0.5)
                        .toArray()))
            .limit(9)
            .toList();
    assertThat(
            SparkXccl.allReduce(
                frameOf(
                    vectors.stream().map(each -> random.nextInt(4) == 0 ? each : each.toSparse())),
                "v",
                op))
        .containsExactly(SparkXccl.allReduce(frameOf(vectors.stream()), "v", op));
  }

  /** As dense vectors these would be 160 GB. */
  @Test
  void wideSparseVectorsStaySparse() {
    Stream<Vector> vectors =
        IntStream.range(0, 40_000)
            .mapToObj(i -> Vectors.sparse(500_000, new int[] {i}, new double[] {2}));
    assertThat(Arrays.stream(SparkXccl.allReduce(frameOf(vectors), "v", ReduceOp.SUM)).sum())
        .isEqualTo(80_000);
  }

  private static Dataset<Row> frameOf(Stream<Vector> vectors) {
    return CLUSTER
        .session()
        .createDataFrame(
            vectors.map(vector -> RowFactory.create(vector)).toList(),
            new StructType().add("v", SQLDataTypes.VectorType()));
  }

  @Test
  void aResultTooLargeForTheDriverIsRefused() {
    JavaRDD<double[]> large = CLUSTER.numbers(2, 2).map(n -> new double[1_100_000]);
    List<Runnable> jobs =
        List.of(
            () -> SparkXccl.allReduce(large, ReduceOp.SUM),
            () -> SparkXccl.allGather(large),
            () -> SparkXccl.over(large).runForRoot((comm, rows) -> rows.iterator().next()),
            () -> SparkXccl.over(large).run((comm, rows) -> new byte[5 << 20]));
    jobs.forEach(job ->
        assertThatThrownBy(job::run)
            .hasMessageContainingAll("spark.driver.maxResultSize", "mapPartitions"));
  }
}
