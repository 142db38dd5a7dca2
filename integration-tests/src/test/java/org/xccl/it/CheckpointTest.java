package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.job.RankFunction;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;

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
        .run(
            (comm, rows) -> {
              XcclContext.get()
                  .checkpoint(
                      (shared ? text : text + comm.rank()).getBytes(StandardCharsets.UTF_8));
              return 0;
            });
  }

  private List<String> restore(int ranks) {
    return job(ranks)
        .run(
            (comm, rows) ->
                XcclContext.get()
                    .restore()
                    .map(bytes -> new String(bytes, StandardCharsets.UTF_8))
                    .orElse("none"));
  }

  private List<Path> checkpoints() throws IOException {
    try (Stream<Path> children = Files.list(folder)) {
      return children.sorted().toList();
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
    assertThatThrownBy(
            () ->
                SparkXccl.over(CLUSTER.numbers(61, 6))
                    .checkpointDir(folder.toUri().toString())
                    .run(sameRows))
        .hasMessageContaining("no longer have the row counts");
  }

  @Test
  void anUnfinishedOneDoesNotCount() throws IOException {
    save(2, "a", false);
    save(2, "b", false);
    Files.delete(checkpoints().get(1).resolve("manifest.json"));
    assertThat(restore(2)).containsExactly("a0", "a1");
  }

  @Test
  void damageIsReported() throws IOException {
    save(2, "a", false);
    Files.writeString(checkpoints().get(0).resolve("rank-1.bin"), "z1");
    Files.deleteIfExists(checkpoints().get(0).resolve(".rank-1.bin.crc"));
    assertThatThrownBy(() -> restore(2)).hasMessageContainingAll("rank-1.bin", "damaged");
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
    Files.writeString(saved.resolve("manifest.json"), "{\"format\":99}");
    assertThatThrownBy(() -> restore(2)).hasMessageContaining("format \"99\"");
  }

  @Test
  void savingNeedsAFolder() {
    assertThatThrownBy(
            () ->
                SparkXccl.over(CLUSTER.numbers(1, 1))
                    .run(
                        (comm, rows) -> {
                          XcclContext.get().checkpoint(new byte[1]);
                          return 0;
                        }))
        .hasMessageContaining("checkpointDir");
  }
}
