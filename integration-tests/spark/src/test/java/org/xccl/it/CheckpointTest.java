package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.ReduceOp;
import org.xccl.job.RankFunction;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import scala.Tuple2;

final class CheckpointTest {
  @RegisterExtension static final TestCluster CLUSTER = TestCluster.local(3);

  @TempDir Path folder;

  private XcclJob<Integer> job(int ranks) {
    return SparkXccl.over(CLUSTER.numbers(60, 6))
        .ranks(ranks)
        .checkpointDir(folder.toUri().toString());
  }

  private void save(int ranks, String text, boolean shared) {
    job(ranks)
        .run((comm, rows) -> {
          XcclContext.get()
              .checkpoint((shared ? text : text + comm.rank()).getBytes(StandardCharsets.UTF_8));
          return 0;
        });
  }

  private List<String> restore(int ranks) {
    return job(ranks)
        .run((comm, rows) ->
            XcclContext.get()
                .restore()
                .map(bytes -> new String(bytes, StandardCharsets.UTF_8))
                .orElse("none"));
  }

  private List<Path> checkpoints() throws IOException {
    try (Stream<Path> children = Files.list(folder)) {
      return children
          .filter(child -> child.getFileName().toString().startsWith("checkpoint-"))
          .sorted()
          .toList();
    }
  }

  @Test
  void theLatestIsRestoredAndOnlyTwoAreKept() throws IOException {
    assertThat(restore(2)).containsExactly("none", "none");
    List.of("a", "b", "c").forEach(text -> save(2, text, false));
    assertThat(restore(2)).containsExactly("c0", "c1");
    assertThat(checkpoints()).hasSize(2);
  }

  @Test
  void aSharedStateSuitsAnyRankCount() {
    save(2, "model", true);
    assertThat(restore(3)).containsExactly("model", "model", "model");
  }

  @Test
  void statesThatDifferKeepTheirRankCountAndRows() {
    RankFunction<Integer, Boolean> sameRows =
        (comm, rows) -> {
          byte[] now = Ranks.list(rows).toString().getBytes(StandardCharsets.UTF_8);
          boolean same = Arrays.equals(XcclContext.get().restore().orElse(new byte[0]), now);
          XcclContext.get().checkpoint(now);
          return same;
        };
    assertThat(job(2).run(sameRows)).containsOnly(false);
    assertThat(job(2).run(sameRows)).containsOnly(true);
    assertThatThrownBy(() -> restore(3))
        .hasMessageContaining("a different state for each of 2 ranks");
    assertThatThrownBy(() ->
            SparkXccl.over(CLUSTER.numbers(61, 6))
                .checkpointDir(folder.toUri().toString())
                .run(sameRows))
        .hasMessageContaining("saved from other rows");
  }

  @Test
  void anUnfinishedOneDoesNotCount() throws IOException {
    save(2, "a", false);
    save(2, "b", false);
    Files.delete(checkpoints().get(1).resolve("manifest.json"));
    assertThat(restore(2)).containsExactly("a0", "a1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rank-1.bin", "manifest.json"})
  void aDamagedOneFallsBackToTheOneBefore(String file) throws IOException {
    save(2, "a", false);
    save(2, "b", false);
    Files.writeString(checkpoints().get(1).resolve(file), "z1");
    assertThat(restore(2)).containsExactly("a0", "a1");
    save(2, "c", false);
    assertThat(restore(2)).containsExactly("c0", "c1");
    for (Path checkpoint : checkpoints()) {
      Files.deleteIfExists(checkpoint.resolve("." + file + ".crc"));
      Files.writeString(checkpoint.resolve(file), "z1");
    }
    assertThatThrownBy(() -> restore(2)).hasMessageContainingAll(file, "damaged");
  }

  /** Saves one state on all ranks, and returns each rank's rows. */
  private List<List<Integer>> shares(XcclJob<Integer> job) {
    return job.checkpointDir(folder.toString())
        .run((comm, rows) -> {
          XcclContext.get().checkpoint(new byte[1]);
          return Ranks.list(rows);
        });
  }

  @Test
  void eachRankGetsItsOldRowsInTheirOldOrder() {
    JavaRDD<Integer> repeats = CLUSTER.numbers(800, 1).map(n -> n / 2);
    List<List<Integer>> first =
        shares(SparkXccl.over(RandomLineage.inRandomOrder(repeats)).ranks(3).evenShares());
    for (JavaRDD<Integer> sameRows :
        List.of(RandomLineage.inRandomOrder(repeats), repeats.repartition(7), repeats)) {
      assertThat(shares(SparkXccl.over(sameRows).ranks(3))).isEqualTo(first);
    }
    assertThat(folder.toFile().list()).filteredOn(name -> name.startsWith("rows-")).hasSize(1);
  }

  @Test
  void aDamagedListOfRowsIsReported() throws IOException {
    shares(SparkXccl.over(CLUSTER.numbers(60, 3)));
    try (Stream<Path> files = Files.walk(folder)) {
      Files.write(
          files
              .filter(file -> file.toString().matches(".*rows-.*/rank-1.bin"))
              .findAny()
              .orElseThrow(),
          new byte[8]);
    }
    assertThatThrownBy(() -> shares(SparkXccl.over(CLUSTER.numbers(60, 7))))
        .hasMessageContainingAll("rows-", "damaged");
  }

  @Test
  void aStateThatDependsOnTheRowsNeedsItsRankCount() {
    job(2)
        .run((comm, rows) -> {
          XcclContext.get().checkpointWithRows("step".getBytes(StandardCharsets.UTF_8));
          return 0;
        });
    assertThat(restore(2)).containsExactly("step", "step");
    assertThatThrownBy(() -> restore(3))
        .hasMessageContaining("depends on the rows of each of 2 ranks");
  }

  @Test
  void otherRowsNeedAWarmStartAndNothingIsDeleted() throws IOException {
    save(2, "a", true);
    save(2, "b", true);
    List<Path> before = checkpoints();
    XcclJob<Integer> other =
        SparkXccl.over(CLUSTER.numbers(60, 6).map(n -> n == 7 ? 8 : n)).ranks(2);
    assertThatThrownBy(() -> shares(other))
        .hasMessageContainingAll(folder.toString(), "warmStart()");
    byte[] restored =
        other
            .checkpointDir(folder.toString())
            .warmStart()
            .runForRoot((comm, rows) -> XcclContext.get().restore().orElseThrow());
    assertThat(restored).asString(StandardCharsets.UTF_8).isEqualTo("b");
    shares(other.warmStart());
    IntStream.range(0, 3).forEach(unused -> shares(other));
    assertThat(checkpoints()).hasSize(4).containsAll(before);
  }

  /** A test double: a file system that fails as often as its configuration says. */
  public static final class FlakyFileSystem extends org.apache.hadoop.fs.RawLocalFileSystem {
    private static final AtomicInteger CREATES = new AtomicInteger();

    @Override
    public URI getUri() {
      return URI.create("flaky:///");
    }

    @Override
    public FSDataOutputStream create(org.apache.hadoop.fs.Path file, boolean overwrite)
        throws IOException {
      if (CREATES.getAndIncrement() % getConf().getInt("fs.flaky.period", 1) == 0) {
        throw new IOException("a transient error");
      }
      return super.create(file, overwrite);
    }
  }

  @Test
  void aTransientErrorIsRetriedOnAFileSystemThatTheSessionSetUp() {
    CLUSTER.session().conf().set("fs.flaky.impl", FlakyFileSystem.class.getName());
    CLUSTER.session().conf().set("fs.flaky.period", 3);
    SparkXccl.over(CLUSTER.numbers(60, 6), CLUSTER.session())
        .ranks(1)
        .checkpointDir("flaky://" + folder)
        .run((comm, rows) -> {
          XcclContext.get().checkpoint("kept".getBytes(StandardCharsets.UTF_8));
          return 0;
        });
    assertThat(restore(1)).containsExactly("kept");
  }

  @Test
  void format1GivesRanksTheirCutPieces() throws IOException {
    Path saved =
        Files.createDirectory(
            folder.resolve("checkpoint-000000000001-00000000-0000-0000-0000-000000000000"));
    Files.writeString(saved.resolve("rank-0.bin"), "abc");
    Files.writeString(saved.resolve("rank-1.bin"), "");
    Files.writeString(
        saved.resolve("manifest.json"),
        """
        {"format":1,"sha256":["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
         "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"],
         "rows":{"0":4},"pieces":[[0,-2],[-1,-3]]}\
        """);
    assertThatThrownBy(() -> shares(SparkXccl.over(CLUSTER.numbers(5, 1))))
        .hasMessageContaining("no longer have the row counts");
    assertThat(shares(SparkXccl.over(CLUSTER.numbers(4, 1))))
        .containsExactly(List.of(0, 2), List.of(1, 3));
  }

  private void checkpointOver(Object row, String subfolder) {
    SparkXccl.over(CLUSTER.context().parallelize(List.of(row), 1))
        .checkpointDir(folder.resolve(subfolder).toString())
        .run((comm, rows) -> {
          XcclContext.get().checkpoint(new byte[0]);
          return 0;
        });
  }

  @Test
  void rowsAreToldApartByTheirWholeContent() {
    List<List<Object>> pairs =
        List.of(
            List.of(java.sql.Date.valueOf("2024-01-01"), java.sql.Date.valueOf("2025-06-30")),
            List.of(new java.sql.Time(1000), new java.sql.Time(2000)),
            List.of(new java.sql.Timestamp(1000), new java.sql.Timestamp(1001)),
            List.of(new scala.util.Left<>(1), new scala.util.Right<>(1)),
            List.of(scala.math.BigDecimal.decimal(1.5), scala.math.BigDecimal.decimal(2.5)));
    for (int i = 0; i < pairs.size(); i++) {
      List<Object> pair = pairs.get(i);
      String subfolder = "pair-" + i;
      checkpointOver(pair.get(0), subfolder);
      var unused = pair.get(0).hashCode(); // which some classes keep in a field
      checkpointOver(pair.get(0), subfolder);
      assertThatThrownBy(() -> checkpointOver(pair.get(1), subfolder))
          .hasMessageContaining("saved from other rows");
    }
  }

  @Test
  void rowsWithCyclesAreHashed() {
    List<Object> loop = new ArrayList<>();
    loop.add(new Tuple2<>(loop, RefilledRowsTest.inAClique(0)));
    checkpointOver(loop, "cycles");
    checkpointOver(loop, "cycles");
    assertThat(folder.resolve("cycles").toFile().list()).hasSize(3);
  }

  /** The hashes of rows are part of format 2, so this value never changes. */
  @Test
  void rowsKeepTheirFingerprint() throws IOException {
    List<Object> rows =
        Arrays.asList(
            null,
            1,
            2L,
            0.5,
            0.25f,
            true,
            "text",
            new double[] {1, 2},
            new float[] {3},
            new int[] {4},
            new byte[] {5},
            new long[] {6},
            new Tuple2<>("key", 7),
            RowFactory.create(
                8, Vectors.dense(9), Vectors.sparse(3, new int[] {1}, new double[] {2})),
            new ArrayList<>(List.of(1, 2)),
            new java.util.HashMap<>(Map.of("a", 1, "b", 2)),
            java.time.LocalDate.of(2020, 1, 2),
            new java.sql.Timestamp(1000),
            ReduceOp.SUM,
            new RefilledRowsTest.Bean(),
            new RefilledRowsTest.AroundAnArray(new double[1]));
    SparkXccl.over(CLUSTER.context().parallelize(rows, 2))
        .checkpointDir(folder.toString())
        .run((comm, own) -> {
          XcclContext.get().checkpoint(new byte[0]);
          return 0;
        });
    assertThat(checkpoints().get(0).resolve("manifest.json"))
        .content()
        .contains("\"fingerprint\":\"21:9a8e94427beadcfa\"");
  }

  /** What users have stored must open in every later release, so this folder never changes. */
  @Test
  void format1Opens() throws IOException {
    Path saved =
        Files.createDirectory(
            folder.resolve("checkpoint-000000000007-00000000-0000-0000-0000-000000000000"));
    Files.writeString(saved.resolve("rank-0.bin"), "abc");
    Files.writeString(
        saved.resolve("manifest.json"),
        """
        {"format":1,"sha256":["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"],
         "rows":{},"pieces":[]}\
        """);
    assertThat(restore(2)).containsExactly("abc", "abc");
    // Its job had even shares, on which a state such as a position in the rows depends.
    assertThat(
            SparkXccl.over(CLUSTER.numbers(60, 1))
                .ranks(2)
                .checkpointDir(folder.toString())
                .run((comm, rows) -> Ranks.list(rows).size()))
        .containsExactly(30, 30);
    Files.writeString(saved.resolve("manifest.json"), "{\"format\":99}");
    assertThatThrownBy(() -> restore(2)).hasMessageContaining("format \"99\"");
  }

  @Test
  void savingNeedsAFolder() {
    assertThatThrownBy(() ->
            SparkXccl.over(CLUSTER.numbers(1, 1))
                .run((comm, rows) -> {
                  XcclContext.get().checkpoint(new byte[1]);
                  return 0;
                }))
        .hasMessageContaining("checkpointDir");
  }
}
