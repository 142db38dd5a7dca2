package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.spark.resource.ResourceInformation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code examples/find-gpus}, on the double of nvidia-smi, as Spark's own parser reads it. */
@ExtendWith(Doubles.class)
class DiscoveryScriptTest {
  private static String[] addresses(Map<String, String> environment) {
    String json = Run.with(environment, Checkout.file("examples/find-gpus")).succeeded();
    return ResourceInformation.parseJson(json).addresses();
  }

  @Test
  void listsEveryGpuByUuid() {
    assertThat(addresses(Map.of("XCCL_DOUBLE_DEVICES", "2")))
        .containsExactly(Doubles.uuid(0), Doubles.uuid(1));
  }

  /** As in CUDA, an entry that names no device ends the list. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "3,1 | 31",
        "GPU-00000000-0000-0000-0000-000000000002,0 | 20",
        "1,-1,2 | 1",
        "'' | ''"
      })
  void listsOnlyTheVisibleOnes(String visible, String devices) {
    assertThat(addresses(Map.of("CUDA_VISIBLE_DEVICES", visible)))
        .containsExactlyElementsOf(devices.chars().mapToObj(c -> Doubles.uuid(c - '0')).toList());
  }

  @Test
  void passesAMigInstanceThrough() {
    assertThat(addresses(Map.of("CUDA_VISIBLE_DEVICES", "MIG-1234"))).containsExactly("MIG-1234");
  }
}
