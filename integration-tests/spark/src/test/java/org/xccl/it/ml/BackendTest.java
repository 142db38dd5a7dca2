package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.it.TestCluster;
import org.xccl.ml.XcclKMeans;

class BackendTest {
  /** Spark is told of a GPU that does not exist, so a fit that chose NCCL would fail. */
  @Test
  void autoMeansCpuEvenWithGpusAndAnotherBackendCanBeAskedFor(@TempDir Path folder)
      throws IOException {
    Path script =
        Files.writeString(
            folder.resolve("find-gpus"),
            "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"99\"]}'\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    try (TestCluster cluster =
        TestCluster.local(2)
            .with("spark.driver.resource.gpu.amount", "1")
            .with("spark.driver.resource.gpu.discoveryScript", script.toString())) {
      Dataset<Row> wine = Data.wine().on(cluster);
      assertThat(new XcclKMeans().fit(wine).clusterCenters()).hasSize(2);
      assertThatThrownBy(() -> new XcclKMeans().setBackend("nccl").fit(wine))
          .hasMessageMatching("(?is).*(nccl|gpu).*");

      String plugin = folder.resolve("missing.so").toString();
      cluster.session().conf().set("spark.xccl.backend", plugin);
      assertThatThrownBy(() -> new XcclKMeans().fit(wine)).hasMessageContaining(plugin);
      assertThat(new XcclKMeans().setBackend("auto").fit(wine).clusterCenters()).hasSize(2);
    }
  }
}
